name: After a late node has refused one size and left, the next request waits for nodes that have nothing to do
symptom: FileSystemResizePending stays
description: >
  The refusal leaves NodeResizeInfeasible on a finished claim. For the next request the resizer first repeats the old
  allocation and sets NodeResizePending. The node that is left has that size, so it never looks at the claim.
claims:
  - {name: data, size: 1Gi, accessMode: ReadWriteMany}
pods:
  - {name: app, claim: data}
  - {name: app-2, claim: data, node: node-2}
violates: [converges]
steps:
  - fault: {call: NodeExpandVolume, node: node-2, code: NOT_FOUND, times: 1}
  - resize: {claim: data, to: 2Gi}
  - wait: 5s
  - touchPod: app
  - eventually: {claim: data, capacity: 2Gi, status: NodeResizeInfeasible}
  - deletePod: app-2
  - wait: 30s
  - resize: {claim: data, to: 3Gi}
  - eventually: {claim: data, allocated: 2Gi, status: NodeResizePending}
  - settle: 2h
  - expect: {claim: data, capacity: 2Gi, volumeCapacity: 2Gi, status: NodeResizePending, cause: finished-allocation-pending}
