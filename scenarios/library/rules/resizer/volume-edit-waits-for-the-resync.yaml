# Follows the resizer's informers: only claims have handlers.
name: An edit of the PV is noticed only at a resync, every ten minutes from the start of the resizer
symptom: It takes a minute or more
claims:
  - {name: data, size: 1Gi}
steps:
  - wait: 3m
  - stop: resizer
  - start: resizer
  - resize: {claim: data, to: 2Gi}
  - eventually: {status: NodeResizePending}
  - wait: 12m
  - editVolume: {claim: data, capacity: 1Gi}
  - consistently: {volumeCapacity: 1Gi, for: 7m}
  - eventually: {volumeCapacity: 2Gi, within: 2m}
