# Follows the kubelet's `nestedPendingOperations`.
name: The backoff of a failing expansion does not slow an unmount
symptom: NodeResizeError
claims:
  - {name: data, size: 1Gi}
pods:
  - {name: app, claim: data}
steps:
  - fault: {call: NodeExpandVolume, code: INTERNAL}
  - resize: {claim: data, to: 2Gi}
  - wait: 10m
  - fault: {call: NodeUnpublishVolume, code: INTERNAL, times: 1}
  - deletePod: app
  - eventually: {pod: app, phase: Deleted, within: 10s}
