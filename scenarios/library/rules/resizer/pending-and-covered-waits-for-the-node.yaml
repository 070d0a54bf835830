# Follows the resizer's `expandAndRecover`.
name: A pending node step is left alone once the PV covers the request, even below the allocation
symptom: FileSystemResizePending stays
claims:
  - {name: data, size: 1Gi, request: 2Gi, volumeCapacity: 2Gi, backendSize: 2Gi, allocated: 4Gi, status: NodeResizePending}
steps:
  - consistently: {volumeCapacity: 2Gi, calls: {ControllerExpandVolume: 0}, for: 15m}
