name: A retry that times out but lands, and then a lower request, leave the volume larger than quota counts
symptom: The capacity is not what the pod sees
description: >
  A repeat of an infeasible call leaves the status at infeasible, so the resizer takes a lower request while that
  call's outcome is unknown.
driver: {nodeExpand: false}
claims:
  - {name: data, size: 1Gi}
violates: [quota-covers-volume]
steps:
  - fault: {call: ControllerExpandVolume, code: OUT_OF_RANGE, times: 1}
  - fault: {call: ControllerExpandVolume, code: DEADLINE_EXCEEDED, applied: true, times: 1}
  - resize: {claim: data, to: 100Gi}
  - eventually: {claim: data, backendSize: 100Gi, status: ControllerResizeInfeasible}
  - resize: {claim: data, to: 20Gi}
  - eventually: {claim: data, request: 20Gi, allocated: 20Gi, capacity: 100Gi}
