# Follows the kubelet's `legacyCallNodeExpandOnPlugin`.
name: Without recovery, a node's error shows only in events
symptom: FileSystemResizePending stays
resizer: {recovery: false}
claims:
  - {name: data, size: 1Gi}
pods:
  - {name: app, claim: data}
steps:
  - fault: {call: NodeExpandVolume, code: OUT_OF_RANGE}
  - resize: {claim: data, to: 2Gi}
  - eventually: {events: [VolumeResizeFailed]}
  - consistently: {status: none, conditions: [FileSystemResizePending], for: 5m}
