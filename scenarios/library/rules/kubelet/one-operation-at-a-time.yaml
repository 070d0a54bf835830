# Follows the kubelet's `nestedPendingOperations`.
name: A sync of the pod does not hurry a node call that is under way
symptom: It takes a minute or more
claims:
  - {name: data, size: 1Gi}
pods:
  - {name: app, claim: data}
steps:
  - fault: {call: NodeExpandVolume, delay: 30s}
  - resize: {claim: data, to: 2Gi}
  - eventually: {calls: {NodeExpandVolume: 1}}
  - touchPod: app
  - consistently: {capacity: 1Gi, for: 29s}
  - eventually: {capacity: 2Gi, calls: {NodeExpandVolume: 1}, within: 5s}
