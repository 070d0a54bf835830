name: The driver refuses to grow a disk that was migrated from the in-tree plugin
symptom: Resizing stays, with ControllerResizeError
driver: {profile: vsphere-7.0u2}
claims:
  - {name: data, size: 1Gi, source: migrated}
steps:
  - resize: {claim: data, to: 2Gi}
  - settle: 1h
  - expect: {claim: data, backendSize: 1Gi, calls: {ControllerExpandVolume: {min: 2}}, cause: driver-cannot-expand}
