name: An oversized request can be lowered, but not back to the capacity
symptom: The edit is refused
description: >
  Fixed in this version, by the recovery flow.
links: [https://github.com/kubernetes-csi/external-resizer/issues/132]
driver: {maxSize: 10Gi}
claims:
  - {name: data, size: 1Gi}
pods:
  - {name: app, claim: data}
steps:
  - resize: {claim: data, to: 100Gi}
  - eventually: {claim: data, status: ControllerResizeInfeasible}
  - resize: {claim: data, to: 1Gi, refused: 422}
  - resize: {claim: data, to: 5Gi}
  - eventually: {claim: data, capacity: 5Gi}
