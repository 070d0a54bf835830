name: CloudNativePG waits for the resize before it creates the pod that the resize needs
symptom: FileSystemResizePending stays
description: >
  A fault of the operator, which no version of Kubernetes mends. In the recovery flow, Resizing stays until the node
  step is done.
links: [https://github.com/cloudnative-pg/cloudnative-pg/issues/9980]
claims:
  - {name: data, size: 1Gi}
pods:
  - {name: db-1, claim: data, holdWhile: Resizing}
steps:
  - resize: {claim: data, to: 2Gi}
  - deletePod: db-1
  - eventually: {pod: db-1, phase: Deleted}
  - consistently: {claim: data, capacity: 1Gi, pod: db-1, phase: Deleted, for: 6h}
  - expect: {claim: data, cause: no-writing-pod}
