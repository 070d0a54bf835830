name: A pod on another node waits for the detach, and then finishes the expansion
symptom: The pod stays Pending
claims:
  - {name: data, size: 1Gi}
pods:
  - {name: reader, claim: data, readOnly: true}
steps:
  - resize: {claim: data, to: 2Gi}
  - createPod: {name: app, claim: data, node: node-2}
  - consistently: {pod: app, phase: Pending, for: 10m}
  - expect: {claim: data, events: [FailedAttachVolume], capacity: 1Gi}
  - deletePod: reader
  - eventually: {claim: data, capacity: 2Gi, node: node-2, filesystemSize: 2Gi, within: 30s}
