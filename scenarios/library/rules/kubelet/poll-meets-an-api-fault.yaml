# Follows the kubelet's `GenerateExpandInUseVolumeFunc`.
name: The endless reads after a round-up show as warnings once they fail
symptom: A finished claim keeps causing traffic
driver: {roundUpTo: 4Gi}
claims:
  - {name: data, size: 1Gi}
pods:
  - {name: app, claim: data}
steps:
  - resize: {claim: data, to: 2Gi}
  - eventually: {capacity: 2Gi}
  - wait: 5m
  - expect: {noEvents: [VolumeResizeFailed]}
  - apiFault: {component: kubelet/node-1, verb: get, resource: pvc, code: 500}
  - eventually: {events: [VolumeResizeFailed], within: 1s}
