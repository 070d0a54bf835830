# Follows the kubelet's `GenerateMountVolumeFunc`.
name: A volume is staged once on a node, and published for each pod
symptom: It finishes
claims:
  - {name: data, size: 1Gi}
steps:
  - createPod: {name: app, claim: data}
  - eventually: {pod: app, phase: Running}
  - createPod: {name: app-2, claim: data}
  - eventually: {pod: app-2, phase: Running}
  - expect: {calls: {ControllerPublishVolume: 1, NodeStageVolume: 1, NodePublishVolume: 2}}
