name: KEP-556, a plugin with both steps completes
symptom: It finishes
links: [https://github.com/kubernetes/enhancements/tree/master/keps/sig-storage/556-csi-volume-resizing]
claims: [{name: data, size: 1Gi}]
steps:
  - resize: {claim: data, to: 6Gi}
  - eventually: {claim: data, volumeCapacity: 6Gi, conditions: [Resizing, FileSystemResizePending]}
  - createPod: {name: app, claim: data}
  - eventually: {claim: data, capacity: 6Gi, filesystemSize: 6Gi, conditions: []}
  - settle: 1h
