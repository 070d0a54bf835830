# Follows the resizer's `updatePVC`.
name: A label on the claim does not cut the backoff short
symptom: It takes a minute or more
resizer: {retryIntervalStart: 5m, resyncPeriod: 2h}
claims:
  - {name: data, size: 1Gi}
steps:
  - fault: {call: ControllerExpandVolume, code: UNAVAILABLE}
  - resize: {claim: data, to: 2Gi}
  - wait: 20s
  - heal: all
  - touchClaim: data
  - consistently: {volumeCapacity: 1Gi, for: 3m}
  - eventually: {volumeCapacity: 2Gi}
