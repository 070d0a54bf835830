name: With the resizer's gate turned off, an old allocation keeps the kubelet from acting
symptom: FileSystemResizePending stays
claims:
  - {name: data, size: 1Gi}
pods:
  - {name: app, claim: data}
violates: [converges]
steps:
  - resize: {claim: data, to: 2Gi}
  - eventually: {claim: data, capacity: 2Gi}
  - deployResizer: {recovery: false}
  - resize: {claim: data, to: 3Gi}
  - settle: 2h
  - expect: {claim: data, capacity: 2Gi, volumeCapacity: 3Gi, cause: stale-allocation}
