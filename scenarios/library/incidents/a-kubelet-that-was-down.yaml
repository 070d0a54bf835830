name: A kubelet that was down during the expansion never makes its node call
symptom: The capacity is not what the pod sees
description: >
  Not fixed in this version, as the author of the fix notes. The restarted kubelet takes the claim's capacity as its
  own.
links: [https://github.com/kubernetes-csi/external-resizer/issues/173]
claims:
  - {name: data, size: 1Gi, accessMode: ReadWriteMany}
pods:
  - {name: app, claim: data}
  - {name: app-2, claim: data, node: node-2}
steps:
  - stop: kubelet/node-2
  - resize: {claim: data, to: 2Gi}
  - eventually: {claim: data, capacity: 2Gi}
  - start: kubelet/node-2
  - consistently: {claim: data, node: node-2, filesystemSize: 1Gi, for: 1h}
