name: A harmless write conflict is shown as VolumeResizeFailed in the recovery flow
symptom: VolumeResizeFailed, and then it finishes
description: >
  Not fixed in this version. The recovery flow has no test for a conflict, and the legacy flow's test never matches.
links: [https://github.com/kubernetes-csi/external-resizer/pull/392]
claims:
  - {name: data, size: 1Gi}
pods:
  - {name: app, claim: data}
steps:
  - fault: {call: ControllerExpandVolume, delay: 2s, times: 1}
  - resize: {claim: data, to: 2Gi}
  - wait: 1s
  - touchClaim: data
  - eventually: {claim: data, capacity: 2Gi, events: [VolumeResizeFailed]}
