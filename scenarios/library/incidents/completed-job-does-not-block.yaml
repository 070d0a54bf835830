name: A completed Job pod no longer counts as a user of the claim
symptom: Resizing stays, with ControllerResizeError
description: >
  Fixed in this version, by resizer v1.4.
links: [https://github.com/kubernetes-csi/external-resizer/issues/175]
driver: {mode: offline}
claims:
  - {name: data, size: 1Gi}
pods:
  - {name: job, claim: data}
steps:
  - resize: {claim: data, to: 2Gi}
  - wait: 1m
  - completePod: job
  - eventually: {claim: data, backendSize: 2Gi, within: 6m}
  - expect: {pod: job, phase: Succeeded}
