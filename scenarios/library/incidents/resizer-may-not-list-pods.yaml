name: A resizer that may not list pods runs and never resizes
symptom: Nothing happens but ExternalExpanding
description: >
  A fault of the deployment, and the same in every version.
links: [https://github.com/moosefs/moosefs-csi/pull/27]
resizer: {running: false}
claims:
  - {name: data, size: 1Gi}
pods:
  - {name: app, claim: data}
steps:
  - apiFault: {verb: list, resource: pods}
  - start: resizer
  - resize: {claim: data, to: 2Gi}
  - consistently: {claim: data, conditions: [], noEvents: [Resizing, VolumeResizeFailed], for: 1h}
  - expect: {claim: data, events: [ExternalExpanding], cause: api-refuses}
