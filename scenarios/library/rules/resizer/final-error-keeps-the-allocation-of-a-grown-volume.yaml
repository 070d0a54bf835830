# Follows the resizer's `expandAndRecover`.
name: After a final error, a lower request is ignored if the PV covers it
symptom: Resizing stays, with ControllerResizeError
claims:
  - {name: data, size: 1Gi, request: 3Gi, allocated: 8Gi, status: ControllerResizeInProgress, volumeCapacity: 4Gi, backendSize: 4Gi}
steps:
  - fault: {call: ControllerExpandVolume, code: INTERNAL}
  - consistently: {allocated: 8Gi, for: 1m}
  - expect: {calls: {ControllerExpandVolume: {min: 3}}}
