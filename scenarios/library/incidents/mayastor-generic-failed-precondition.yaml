name: Mayastor, one FAILED_PRECONDITION for another reason stops an online driver for good
symptom: Resizing stays, with ControllerResizeError
description: >
  A fault of the driver, which no version of Kubernetes mends. The resizer reads the code as "in use", and calls no
  more while a pod names the claim.
links: [https://github.com/openebs/mayastor-control-plane/pull/771]
claims:
  - {name: data, size: 1Gi}
pods:
  - {name: app, claim: data}
steps:
  - fault: {call: ControllerExpandVolume, code: FAILED_PRECONDITION, message: a replica is rebuilding, times: 1}
  - resize: {claim: data, to: 2Gi}
  - wait: 6h
  - expect: {claim: data, backendSize: 1Gi, calls: {ControllerExpandVolume: 1}, cause: volume-in-use}
