# Follows the kubelet's `GetVolumesInUse`.
name: A kubelet that restarts just after an unmount still lets the volume be detached
symptom: It finishes
claims:
  - {name: data, size: 1Gi}
pods:
  - {name: app, claim: data}
steps:
  - deletePod: app
  - eventually: {calls: {NodeUnstageVolume: 1}}
  - crash: kubelet/node-1
  - eventually: {attached: false, within: 1m}
