# Follows the kubelet's `MarkForInUseExpansionError`.
name: Once the volume has left the node, the kubelet tries online expansions again
symptom: NodeResizeError
claims:
  - {name: data, size: 1Gi}
pods:
  - {name: app, claim: data}
steps:
  - fault: {call: NodeExpandVolume, code: FAILED_PRECONDITION, times: 1}
  - resize: {claim: data, to: 2Gi}
  - eventually: {calls: {NodeExpandVolume: 1}}
  - consistently: {capacity: 1Gi, for: 10m}
  - deletePod: app
  - eventually: {attached: false}
  - createPod: {name: app, claim: data}
  - eventually: {claim: data, capacity: 2Gi, pod: app, phase: Running}
  - resize: {claim: data, to: 3Gi}
  - eventually: {capacity: 3Gi}
