# Follows the resizer's `pvNeedResize`.
name: Without recovery too, a PV that covers the request is sent to the driver
symptom: FileSystemResizePending stays
resizer: {recovery: false}
claims:
  - {name: data, size: 1Gi, request: 2Gi, volumeCapacity: 2Gi, backendSize: 2Gi}
steps:
  - eventually: {conditions: [FileSystemResizePending], calls: {ControllerExpandVolume: 1}}
