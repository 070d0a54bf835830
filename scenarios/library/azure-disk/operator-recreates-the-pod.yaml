name: An operator that recreates the pod at once never lets the disk detach
symptom: Resizing stays, with ControllerResizeError
driver: {profile: azure-disk-offline}
claims:
  - {name: data, size: 32Gi}
pods:
  - {name: app, claim: data, recreateAfter: 0s}
steps:
  - resize: {claim: data, to: 64Gi}
  - wait: 1m
  - deletePod: app
  - consistently: {claim: data, attached: true, backendSize: 32Gi, for: 1h}
  - deletePod: app
  - consistently: {claim: data, attached: true, backendSize: 32Gi, for: 1h}
