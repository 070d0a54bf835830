# Follows the resizer's `resizePVC`.
name: Without recovery, a status from before does not slow the retries
symptom: ControllerResizeInfeasible
driver: {maxSize: 5Gi}
resizer: {recovery: false}
claims:
  - {name: data, size: 1Gi, request: 100Gi, allocated: 100Gi, status: ControllerResizeInfeasible}
steps:
  - eventually: {calls: {ControllerExpandVolume: {min: 4}}, within: 2m}
  - deployResizer: {recovery: true}
  - wait: 1m
