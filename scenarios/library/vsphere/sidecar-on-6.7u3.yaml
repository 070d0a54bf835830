name: On vSphere 6.7U3 the sidecar runs, and every expansion fails, attached or not
symptom: Resizing stays, with ControllerResizeError
driver: {profile: vsphere-6.7u3}
claims:
  - {name: data, size: 1Gi}
steps:
  - resize: {claim: data, to: 2Gi}
  - settle: 2h
  - expect: {claim: data, backendSize: 1Gi, conditions: [Resizing, ControllerResizeError], cause: driver-cannot-expand}
