name: KEP-556, an online plugin completes while the pod keeps running
symptom: It finishes
links: [https://github.com/kubernetes/enhancements/tree/master/keps/sig-storage/556-csi-volume-resizing]
claims:
  - {name: data, size: 1Gi}
pods:
  - {name: app, claim: data}
steps:
  - resize: {claim: data, to: 6Gi}
  - consistently: {pod: app, phase: Running, for: 2m}
  - expect: {claim: data, capacity: 6Gi, filesystemSize: 6Gi, calls: {NodeUnpublishVolume: 0}}
