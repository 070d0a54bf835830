# Follows the kubelet's `MergeResizeConditionOnPVC`.
name: One node's repeated error does not spoil another node's patch
symptom: NodeResizeError
timing: {podSync: 1000h}
claims:
  - {name: data, size: 1Gi, accessMode: ReadWriteMany}
pods:
  - {name: app, claim: data}
  - {name: app-2, claim: data, node: node-2}
steps:
  - fault: {call: NodeExpandVolume, node: node-2, code: INTERNAL}
  - fault: {call: NodeExpandVolume, node: node-1, delay: 20s}
  - resize: {claim: data, to: 2Gi}
  - wait: 5s
  - touchPod: app-2
  - eventually: {conditions: [Resizing, FileSystemResizePending, NodeResizeError]}
  - touchPod: app
  - eventually: {capacity: 2Gi, within: 25s}
