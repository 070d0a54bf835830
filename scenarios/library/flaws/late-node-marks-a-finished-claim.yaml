name: A late node's error lands on a claim that another node has finished, and stays
symptom: An error stays on a claim that has its size
description: >
  The kubelet writes its error without a version check. The request is met, so the resizer ignores the claim.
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
  - settle: 2h
  - expect: {claim: data, node: node-2, filesystemSize: 1Gi, cause: leftover-status}
