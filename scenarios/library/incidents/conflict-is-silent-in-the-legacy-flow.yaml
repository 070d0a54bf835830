name: A write conflict is retried silently with the recovery gate off
symptom: It finishes
description: >
  Fixed by resizer v1.11, but only in this flow.
links: [https://github.com/kubernetes-csi/external-resizer/pull/392]
resizer: {recovery: false}
claims:
  - {name: data, size: 1Gi}
pods:
  - {name: app, claim: data}
steps:
  - fault: {call: ControllerExpandVolume, delay: 2s, times: 1}
  - resize: {claim: data, to: 2Gi}
  - wait: 1s
  - touchClaim: data
  - eventually: {claim: data, capacity: 2Gi, calls: {ControllerExpandVolume: {min: 2}}}
  - consistently: {claim: data, noEvents: [VolumeResizeFailed], for: 1m}
