name: KEP-556, a plugin with only a node step completes
symptom: It finishes
links: [https://github.com/kubernetes/enhancements/tree/master/keps/sig-storage/556-csi-volume-resizing]
driver: {controllerExpand: false}
claims:
  - {name: data, size: 1Gi}
pods:
  - {name: app, claim: data}
steps:
  - resize: {claim: data, to: 6Gi}
  - eventually: {claim: data, capacity: 6Gi, filesystemSize: 6Gi, conditions: []}
  - settle: 1h
  - expect: {claim: data, calls: {ControllerExpandVolume: 0}}
