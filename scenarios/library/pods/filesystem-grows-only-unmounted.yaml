name: A filesystem that cannot grow while in use waits for a new mount
symptom: NodeResizeError
driver: {refuseMounted: FAILED_PRECONDITION}
claims:
  - {name: data, size: 1Gi}
pods:
  - {name: app, claim: data}
steps:
  - resize: {claim: data, to: 2Gi}
  - settle: 1h
  - expect: {claim: data, calls: {NodeExpandVolume: 1}, cause: node-refuses-mounted}
