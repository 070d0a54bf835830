# Follows the kubelet's `expandOnPlugin`.
name: A finished node step is an event on the pod and one on the claim
symptom: It finishes
claims:
  - {name: data, size: 1Gi}
pods:
  - {name: app, claim: data}
steps:
  - resize: {claim: data, to: 2Gi}
  - eventually: {capacity: 2Gi}
  - consistently: {eventCounts: {FileSystemResizeSuccessful: 2}, for: 5m}
