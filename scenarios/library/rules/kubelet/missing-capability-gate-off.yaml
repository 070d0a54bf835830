# Follows the kubelet's `legacyCallNodeExpandOnPlugin`.
name: Without recovery, a node plugin that cannot expand lets the pod start on the old size
symptom: FileSystemResizePending stays
driver: {nodeExpand: false, nodeExpansionRequired: true}
resizer: {recovery: false}
claims:
  - {name: data, size: 1Gi}
steps:
  - resize: {claim: data, to: 2Gi}
  - eventually: {volumeCapacity: 2Gi}
  - wait: 1s
  - createPod: {name: app, claim: data}
  - eventually: {pod: app, phase: Running}
  - consistently: {capacity: 1Gi, noEvents: [FailedMount, VolumeResizeFailed], for: 5m}
