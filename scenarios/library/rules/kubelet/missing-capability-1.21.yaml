# Follows `nodeExpandVolume` of 1.21.
name: In 1.21, a node plugin that cannot expand keeps the pod from starting
symptom: The pod stays Pending
kubernetes: "1.21"
driver: {nodeExpand: false, nodeExpansionRequired: true}
claims:
  - {name: data, size: 1Gi}
steps:
  - resize: {claim: data, to: 2Gi}
  - eventually: {volumeCapacity: 2Gi}
  - wait: 1s
  - createPod: {name: app, claim: data}
  - consistently: {pod: app, phase: Pending, for: 5m}
  - expect: {events: [FailedMount]}
