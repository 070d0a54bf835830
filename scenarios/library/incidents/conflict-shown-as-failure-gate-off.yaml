name: A harmless write conflict is shown as VolumeResizeFailed with the recovery gate off too
symptom: VolumeResizeFailed, and then it finishes
description: >
  Not fixed in this version. The fix of resizer v1.11 is in this flow, but the conflict is wrapped as plain text before
  it is tested. The real resizer sends the event.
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
  - eventually: {claim: data, capacity: 2Gi, events: [VolumeResizeFailed]}
