name: Without recovery, a node is asked for ever for a size that the user has taken back
symptom: A finished claim keeps causing traffic
description: >
  The kubelet finishes the size that it remembers, which meets the lowered request. The resizer then ignores the claim,
  so the PV keeps the size that the node refuses. Lowering the PV by hand ends the calls.
driver: {controllerExpand: false, nodeMaxSize: 2Gi}
resizer: {recovery: false}
timing: {podSync: 10m}
claims:
  - {name: data, size: 1Gi}
pods:
  - {name: app, claim: data}
violates: [goes-quiet]
steps:
  - fault: {call: NodeExpandVolume, code: UNAVAILABLE}
  - resize: {claim: data, to: 2Gi}
  - eventually: {conditions: [FileSystemResizePending]}
  - touchPod: app
  - eventually: {events: [VolumeResizeFailed]}
  - resize: {claim: data, to: 3Gi}
  - eventually: {volumeCapacity: 3Gi}
  - wait: 5s
  - resize: {claim: data, to: 2Gi}
  - settle: 1h
  - expect: {capacity: 2Gi, volumeCapacity: 3Gi, conditions: []}
  - editVolume: {claim: data, capacity: 2Gi}
  - consistently: {calls: {NodeExpandVolume: {max: 60}}, for: 2h}
