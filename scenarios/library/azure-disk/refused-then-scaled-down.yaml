name: Azure Disk refuses while attached, grows after a scale-down, and finishes at the next mount
symptom: Resizing stays, with ControllerResizeError
driver: {profile: azure-disk-offline}
claims:
  - {name: data, size: 32Gi}
pods:
  - {name: app, claim: data, recreateAfter: 0s}
steps:
  - resize: {claim: data, to: 64Gi}
  - consistently: {claim: data, backendSize: 32Gi, for: 30m}
  - scaleDown: app
  - eventually: {claim: data, backendSize: 64Gi, filesystemSize: 32Gi, status: NodeResizePending, within: 6m}
  - createPod: {name: app, claim: data}
  - eventually: {claim: data, capacity: 64Gi, filesystemSize: 64Gi, within: 15s}
