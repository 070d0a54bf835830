name: Only the first of two nodes gets the node call, in 1.21
symptom: The capacity is not what the pod sees
description: >
  Not fixed in this version.
links: [https://github.com/kubernetes-csi/external-resizer/issues/173]
kubernetes: "1.21"
claims:
  - {name: data, size: 1Gi, accessMode: ReadWriteMany}
pods:
  - {name: app, claim: data}
  - {name: app-2, claim: data, node: node-2}
steps:
  - resize: {claim: data, to: 2Gi}
  - wait: 5s
  - touchPod: app
  - wait: 1h
  - expect: {claim: data, capacity: 2Gi, calls: {NodeExpandVolume: 1}}
  - expect: {claim: data, node: node-2, filesystemSize: 1Gi}
