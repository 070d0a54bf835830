name: KEP-556, a failed node step shows on both the pod and the claim
symptom: NodeResizeError
description: >
  The KEP asks for an event on each. Today the pod gets the event, and the claim gets a condition.
links: [https://github.com/kubernetes/enhancements/tree/master/keps/sig-storage/556-csi-volume-resizing]
claims:
  - {name: data, size: 1Gi}
pods:
  - {name: app, claim: data}
steps:
  - fault: {call: NodeExpandVolume, code: INTERNAL}
  - resize: {claim: data, to: 6Gi}
  - eventually: {claim: data, events: [VolumeResizeFailed], conditions: [Resizing, FileSystemResizePending, NodeResizeError]}
  - consistently: {claim: data, capacity: 1Gi, for: 1h}
