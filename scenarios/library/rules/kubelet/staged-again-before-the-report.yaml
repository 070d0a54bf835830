# Follows the kubelet's `GetVolumesInUse`.
name: A volume that is staged again before the node has reported it free stays attached
symptom: It finishes
timing: {nodeStatus: 5h}
claims:
  - {name: data, size: 1Gi}
pods:
  - {name: app, claim: data}
steps:
  - deletePod: app
  - eventually: {calls: {NodeUnstageVolume: 1}}
  - wait: 200ms
  - fault: {call: NodeUnstageVolume, code: INTERNAL}
  - createPod: {name: app, claim: data}
  - eventually: {pod: app, phase: Running}
  - deletePod: app
  - consistently: {attached: true, for: 5h}
