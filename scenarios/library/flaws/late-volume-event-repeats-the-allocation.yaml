name: A late event of the PV makes the resizer hand a finished allocation back to the node
symptom: FileSystemResizePending stays
description: >
  Only the resizer of a node-only driver lowers a PV. If the event of the earlier, larger size arrives after that, the
  cache says that the PV covers the next request. The resizer repeats the old allocation, which the kubelet has already.
driver: {controllerExpand: false, nodeMaxSize: 4Gi}
claims:
  - {name: data, size: 1Gi}
pods:
  - {name: app, claim: data}
violates: [converges]
steps:
  - lag: {resource: pv, by: 10m}
  - resize: {claim: data, to: 5Gi}
  - wait: 3m
  - resize: {claim: data, to: 2Gi}
  - wait: 8m
  - expect: {capacity: 2Gi, volumeCapacity: 2Gi, status: none}
  - resize: {claim: data, to: 3Gi}
  - eventually: {allocated: 2Gi, status: NodeResizePending, within: 1m}
  - settle: 2h
  - expect: {capacity: 2Gi, status: NodeResizePending, cause: finished-allocation-pending}
