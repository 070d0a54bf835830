# Follows the kubelet's `reconstructVolumes`.
name: A restarted kubelet does not unpublish what it never published
symptom: The pod stays Pending
claims:
  - {name: data, size: 1Gi}
steps:
  - fault: {call: NodeStageVolume, code: INTERNAL}
  - createPod: {name: app, claim: data}
  - eventually: {events: [FailedMount]}
  - stop: kubelet/node-1
  - deletePod: app
  - consistently: {pod: app, phase: Terminating, for: 1m}
  - start: kubelet/node-1
  - eventually: {pod: app, phase: Deleted}
  - expect: {calls: {NodeUnpublishVolume: 0}}
