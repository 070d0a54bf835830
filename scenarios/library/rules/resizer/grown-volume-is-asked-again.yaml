# Follows the resizer's `expandAndRecover`.
name: A PV that covers the request is still sent to the driver, to learn whether a node step follows
symptom: FileSystemResizePending stays
claims:
  - {name: data, size: 1Gi, request: 2Gi, volumeCapacity: 2Gi, backendSize: 2Gi}
steps:
  - eventually: {status: NodeResizePending, allocated: 2Gi, calls: {ControllerExpandVolume: 1}}
