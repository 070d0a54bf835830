# Follows the kubelet's `markVolumeErrorState`.
name: A pod that never reached a node plugin can be deleted without one
symptom: The pod stays Pending
driver: {stage: false}
claims:
  - {name: data, size: 1Gi}
steps:
  - stop: node-plugin/node-1
  - createPod: {name: app, claim: data}
  - eventually: {events: [FailedMount]}
  - deletePod: app
  - eventually: {pod: app, phase: Deleted, within: 1m}
