# Follows the resizer's `expandAndRecover`.
name: A claim that an older resizer left for the node is not touched
symptom: FileSystemResizePending stays
claims:
  - {name: data, size: 1Gi, request: 2Gi, volumeCapacity: 2Gi, backendSize: 2Gi, conditions: [FileSystemResizePending]}
steps:
  - consistently: {allocated: none, status: none, calls: {ControllerExpandVolume: 0}, for: 15m}
