name: KEP-556, a failed controller step shows as an event on the claim
symptom: Resizing stays, with ControllerResizeError
links: [https://github.com/kubernetes/enhancements/tree/master/keps/sig-storage/556-csi-volume-resizing]
claims:
  - {name: data, size: 1Gi}
steps:
  - fault: {call: ControllerExpandVolume, code: INTERNAL}
  - resize: {claim: data, to: 6Gi}
  - eventually: {claim: data, events: [VolumeResizeFailed], conditions: [Resizing, ControllerResizeError]}
  - consistently: {claim: data, volumeCapacity: 1Gi, for: 1h}
