name: A harmless write conflict is shown as VolumeResizeFailed, in 1.21
symptom: VolumeResizeFailed, and then it finishes
description: >
  Not fixed in this version.
links: [https://github.com/kubernetes-csi/external-resizer/pull/392]
kubernetes: "1.21"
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
