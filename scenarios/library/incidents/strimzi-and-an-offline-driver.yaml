name: Strimzi restarts on a condition that an offline driver never lets come
symptom: Resizing stays, with ControllerResizeError
description: >
  A limit of the operator and the driver together, which no version of Kubernetes mends.
links: [https://github.com/strimzi/strimzi-kafka-operator/issues/5234]
driver: {mode: offline}
claims:
  - {name: data, size: 1Gi}
pods:
  - {name: kafka-0, claim: data, recreateWhen: FileSystemResizePending}
steps:
  - resize: {claim: data, to: 2Gi}
  - consistently: {claim: data, volumeCapacity: 1Gi, pod: kafka-0, phase: Running, for: 6h}
  - expect: {claim: data, conditions: [Resizing, ControllerResizeError], cause: volume-in-use}
