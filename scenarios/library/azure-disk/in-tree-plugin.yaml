name: The in-tree Azure Disk plugin cannot grow the disk of a running VM either
symptom: Resizing stays, with no error condition
kubernetes: "1.21"
driver: {profile: azure-disk-in-tree}
claims:
  - {name: data, size: 32Gi}
pods:
  - {name: app, claim: data}
steps:
  - resize: {claim: data, to: 64Gi}
  - consistently: {claim: data, backendSize: 32Gi, for: 30m}
  - deletePod: app
  - eventually: {claim: data, conditions: [FileSystemResizePending]}
  - createPod: {name: app, claim: data}
  - eventually: {claim: data, capacity: 64Gi, filesystemSize: 64Gi}
