name: Azure Disk, a class without allowVolumeExpansion refuses the edit until it is changed
symptom: The edit is refused
driver: {profile: azure-disk-online}
storageClasses:
  - {name: managed-premium}
claims:
  - {name: data, size: 32Gi, storageClass: managed-premium}
pods:
  - {name: app, claim: data}
steps:
  - resize: {claim: data, to: 64Gi, refused: 403}
  - applyStorageClass: {name: managed-premium, allowVolumeExpansion: true}
  - resize: {claim: data, to: 64Gi}
  - eventually: {claim: data, capacity: 64Gi}
