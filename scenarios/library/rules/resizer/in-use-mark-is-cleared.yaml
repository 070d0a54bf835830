# Follows the resizer's `callResizeOnPlugin`.
name: One FAILED_PRECONDITION does not keep a later expansion from a running pod
symptom: VolumeResizeFailed, and then it finishes
claims:
  - {name: data, size: 1Gi}
steps:
  - fault: {call: ControllerExpandVolume, code: FAILED_PRECONDITION, times: 1}
  - resize: {claim: data, to: 2Gi}
  - eventually: {status: NodeResizePending}
  - createPod: {name: app, claim: data}
  - eventually: {capacity: 2Gi}
  - resize: {claim: data, to: 3Gi}
  - eventually: {capacity: 3Gi}
