name: A harmless write conflict is shown as VolumeResizeFailed again in the recovery flow
symptom: VolumeResizeFailed, and then it finishes
description: >
  Not fixed in this version. The fix went into the legacy flow, and the recovery flow that is now the default lacks
  it.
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
