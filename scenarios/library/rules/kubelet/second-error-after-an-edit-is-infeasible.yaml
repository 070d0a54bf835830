# Follows the kubelet's `runPreCheck`.
name: After an edit, a node's second final error counts as infeasible, and its first does not
symptom: NodeResizeError
claims:
  - {name: data, size: 1Gi}
pods:
  - {name: app, claim: data}
steps:
  - fault: {call: NodeExpandVolume, code: INTERNAL}
  - resize: {claim: data, to: 2Gi}
  - eventually: {status: NodeResizePending}
  - resize: {claim: data, to: 3Gi}
  - eventually: {conditions: [Resizing, FileSystemResizePending, NodeResizeError]}
  - expect: {status: NodeResizeInProgress, calls: {NodeExpandVolume: 1}}
  - eventually: {status: NodeResizeInfeasible, calls: {NodeExpandVolume: 2}}
