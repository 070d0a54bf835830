name: A completed Job pod keeps an offline resize from starting, in 1.21
symptom: Resizing stays, with no error condition
description: >
  Not fixed in this version.
links: [https://github.com/kubernetes-csi/external-resizer/issues/175]
kubernetes: "1.21"
driver: {mode: offline}
claims:
  - {name: data, size: 1Gi}
pods:
  - {name: job, claim: data}
steps:
  - resize: {claim: data, to: 2Gi}
  - wait: 1m
  - completePod: job
  - consistently: {claim: data, backendSize: 1Gi, for: 2h}
  - expect: {claim: data, attached: false, cause: volume-in-use}
