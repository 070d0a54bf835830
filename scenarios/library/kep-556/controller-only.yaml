name: KEP-556, a plugin with only a controller step completes
symptom: It finishes
links: [https://github.com/kubernetes/enhancements/tree/master/keps/sig-storage/556-csi-volume-resizing]
driver: {nodeExpand: false}
claims:
  - {name: data, size: 1Gi}
steps:
  - resize: {claim: data, to: 6Gi}
  - eventually: {claim: data, capacity: 6Gi, conditions: [], events: [VolumeResizeSuccessful]}
  - settle: 1h
  - expect: {claim: data, calls: {NodeExpandVolume: 0}}
