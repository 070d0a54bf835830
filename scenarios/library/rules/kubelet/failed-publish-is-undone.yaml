# Follows the kubelet's `markVolumeErrorState`.
name: A publish call that timed out is undone when its pod is deleted
symptom: The pod stays Pending
claims:
  - {name: data, size: 1Gi}
steps:
  - fault: {call: NodePublishVolume, code: DEADLINE_EXCEEDED}
  - createPod: {name: app, claim: data}
  - eventually: {events: [FailedMount]}
  - deletePod: app
  - eventually: {pod: app, phase: Deleted}
  - expect: {calls: {NodeUnpublishVolume: 1}}
