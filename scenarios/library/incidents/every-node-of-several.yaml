name: Each node of a ReadWriteMany claim gets the node call
symptom: It finishes
description: >
  Fixed in this version, where each kubelet remembers a size of its own.
links: [https://github.com/kubernetes-csi/external-resizer/issues/173]
claims:
  - {name: data, size: 1Gi, accessMode: ReadWriteMany}
pods:
  - {name: app, claim: data}
  - {name: app-2, claim: data, node: node-2}
steps:
  - resize: {claim: data, to: 2Gi}
  - wait: 5s
  - touchPod: app
  - settle: 1h
  - expect: {claim: data, capacity: 2Gi, calls: {NodeExpandVolume: 2}}
  - expect: {claim: data, node: node-2, filesystemSize: 2Gi}
