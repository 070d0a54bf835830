name: Azure Disk with online resize grows a mounted disk
symptom: It finishes
driver: {profile: azure-disk-online}
claims:
  - {name: data, size: 32Gi}
pods:
  - {name: app, claim: data}
steps:
  - resize: {claim: data, to: 64Gi}
  - eventually: {claim: data, capacity: 64Gi, filesystemSize: 64Gi, within: 2m}
  - settle: 1h
