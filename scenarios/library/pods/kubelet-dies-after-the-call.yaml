name: A kubelet that dies after the node call makes it again when it is back
symptom: It takes a minute or more
claims:
  - {name: data, size: 1Gi}
pods:
  - {name: app, claim: data}
steps:
  - crash: {component: kubelet/node-1, after: NodeExpandVolume}
  - resize: {claim: data, to: 2Gi}
  - eventually: {claim: data, filesystemSize: 2Gi, capacity: 1Gi}
  - eventually: {claim: data, capacity: 2Gi, calls: {NodeExpandVolume: 2}, within: 15s}
