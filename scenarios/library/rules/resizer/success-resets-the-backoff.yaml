# Follows the resizer's `syncPVCs`.
name: The failures of one expansion do not slow the retries of the next
symptom: VolumeResizeFailed, and then it finishes
driver: {nodeExpand: false}
claims:
  - {name: data, size: 1Gi}
steps:
  - fault: {call: ControllerExpandVolume, code: UNAVAILABLE, times: 8}
  - resize: {claim: data, to: 2Gi}
  - eventually: {capacity: 2Gi}
  - wait: 6m
  - fault: {call: ControllerExpandVolume, code: UNAVAILABLE, times: 3}
  - resize: {claim: data, to: 3Gi}
  - eventually: {capacity: 3Gi, within: 30s}
