# Follows `GenerateMountVolumeFunc` of 1.21.
name: In 1.21, a failed expansion at mount is tried again from the stage call
symptom: VolumeResizeFailed, and then it finishes
kubernetes: "1.21"
claims:
  - {name: data, size: 1Gi}
steps:
  - resize: {claim: data, to: 2Gi}
  - eventually: {volumeCapacity: 2Gi}
  - wait: 1s
  - fault: {call: NodeExpandVolume, code: INTERNAL, times: 1}
  - createPod: {name: app, claim: data}
  - eventually: {calls: {NodeExpandVolume: 1}}
  - expect: {calls: {NodePublishVolume: 0}}
  - eventually: {pod: app, phase: Running}
  - expect: {calls: {NodeStageVolume: 2, NodePublishVolume: 1}}
