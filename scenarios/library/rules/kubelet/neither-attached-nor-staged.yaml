# Follows the kubelet's `GenerateMountVolumeFunc`.
name: A driver that neither attaches nor stages is only asked to publish and expand
symptom: It finishes
driver: {attach: false, stage: false}
claims:
  - {name: data, size: 1Gi}
steps:
  - resize: {claim: data, to: 2Gi}
  - eventually: {volumeCapacity: 2Gi}
  - wait: 1s
  - createPod: {name: app, claim: data}
  - eventually: {pod: app, phase: Running}
  - expect: {capacity: 2Gi, calls: {ControllerPublishVolume: 0, NodeStageVolume: 0, NodePublishVolume: 1, NodeExpandVolume: 1}}
