name: A growth that outlasts the call goes on, and a retry picks it up
symptom: VolumeResizeFailed, and then it finishes
driver: {profile: ebs, growthTakes: 25s}
claims:
  - {name: data, size: 1Gi}
pods:
  - {name: app, claim: data}
steps:
  - resize: {claim: data, to: 2Gi}
  - consistently: {claim: data, backendSize: 1Gi, for: 24s}
  - eventually: {claim: data, volumeCapacity: 2Gi, calls: {ControllerExpandVolume: 3}, within: 5s}
  - settle: 1h
