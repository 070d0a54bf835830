# Follows the kubelet's `GenerateMountVolumeFunc`.
name: A failed expansion at mount is tried again from the publish call
symptom: NodeResizeError
claims:
  - {name: data, size: 1Gi}
steps:
  - resize: {claim: data, to: 2Gi}
  - eventually: {volumeCapacity: 2Gi}
  - wait: 1s
  - fault: {call: NodeExpandVolume, code: INTERNAL, times: 1}
  - createPod: {name: app, claim: data}
  - eventually: {calls: {NodeExpandVolume: 1}}
  - expect: {calls: {NodePublishVolume: 1}}
  - eventually: {pod: app, phase: Running}
  - expect: {calls: {NodeStageVolume: 1, NodePublishVolume: 2}}
