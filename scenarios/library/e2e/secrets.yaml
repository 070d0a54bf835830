name: A class's secrets reach both calls
symptom: It finishes
driver: {needsSecrets: both}
secrets: [expand]
storageClasses:
  - {name: secured, allowVolumeExpansion: true, controllerExpandSecret: expand, nodeExpandSecret: expand}
steps:
  - createClaim: {name: data, size: 1Gi, storageClass: secured}
  - createPod: {name: app, claim: data}
  - eventually: {pod: app, phase: Running}
  - resize: {claim: data, to: 2Gi}
  - eventually: {claim: data, capacity: 2Gi, noEvents: [VolumeResizeFailed]}
