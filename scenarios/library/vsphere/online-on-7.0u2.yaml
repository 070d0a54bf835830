name: vSphere 7.0U2 lets the same driver grow an attached disk
symptom: Resizing stays, with ControllerResizeError
driver: {profile: vsphere-7.0}
claims:
  - {name: data, size: 1Gi}
pods:
  - {name: app, claim: data}
steps:
  - resize: {claim: data, to: 2Gi}
  - consistently: {claim: data, backendSize: 1Gi, for: 1h}
  - deployDriver: {profile: vsphere-7.0u2}
  - eventually: {claim: data, capacity: 2Gi, filesystemSize: 2Gi, within: 2m, calls: {NodeUnpublishVolume: 0}}
