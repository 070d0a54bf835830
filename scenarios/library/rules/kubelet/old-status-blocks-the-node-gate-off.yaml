# Follows the kubelet's `runPreCheck`.
name: A status from before the recovery gate was turned off keeps the kubelet waiting
symptom: FileSystemResizePending stays
resizer: {recovery: false}
claims:
  - {name: data, size: 1Gi, request: 2Gi, allocated: 100Gi, status: ControllerResizeInfeasible}
pods:
  - {name: app, claim: data}
violates: [converges]
steps:
  - settle: 1h
  - expect: {volumeCapacity: 2Gi, capacity: 1Gi, calls: {NodeExpandVolume: 0}, cause: stale-allocation}
