name: A node-only driver still needs the sidecar, or the PV never changes and the kubelet never acts
symptom: Nothing happens but ExternalExpanding
driver: {profile: node-only}
resizer: {running: false}
claims:
  - {name: data, size: 1Gi}
pods:
  - {name: app, claim: data}
steps:
  - resize: {claim: data, to: 2Gi}
  - consistently: {claim: data, volumeCapacity: 1Gi, calls: {NodeExpandVolume: 0}, for: 24h}
  - start: resizer
  - eventually: {claim: data, capacity: 2Gi, filesystemSize: 2Gi, calls: {ControllerExpandVolume: 0}, within: 2m}
