# Follows the resizer's `resizePVC`.
name: Without recovery, a refused size shows only in events
symptom: Resizing stays, with no error condition
driver: {maxSize: 5Gi}
resizer: {recovery: false}
claims:
  - {name: data, size: 1Gi}
steps:
  - resize: {claim: data, to: 100Gi}
  - eventually: {events: [VolumeResizeFailed]}
  - consistently: {status: none, conditions: [Resizing], for: 1m}
