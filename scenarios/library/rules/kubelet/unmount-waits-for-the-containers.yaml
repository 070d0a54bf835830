# Follows the kubelet's `findAndRemoveDeletedPods`.
name: A volume is unpublished only after the containers have stopped
symptom: It takes a minute or more
timing: {podStop: 30s}
claims:
  - {name: data, size: 1Gi}
pods:
  - {name: app, claim: data}
steps:
  - resize: {claim: data, to: 2Gi}
  - eventually: {volumeCapacity: 2Gi}
  - wait: 1s
  - touchPod: app
  - eventually: {capacity: 2Gi, within: 5s}
  - deletePod: app
  - consistently: {calls: {NodeUnpublishVolume: 0}, for: 29s}
  - eventually: {calls: {NodeUnpublishVolume: 1}, within: 5s}
