# Follows the resizer's `callResizeOnPlugin`.
name: An error that is not infeasible brings the ordinary backoff back
symptom: ControllerResizeInfeasible
claims:
  - {name: data, size: 1Gi}
steps:
  - fault: {call: ControllerExpandVolume, code: OUT_OF_RANGE, times: 1}
  - fault: {call: ControllerExpandVolume, code: INTERNAL}
  - resize: {claim: data, to: 2Gi}
  - eventually: {status: ControllerResizeInfeasible, calls: {ControllerExpandVolume: {min: 5}}, within: 2m}
