# Follows the resizer's `updatePVC`.
name: Without recovery, a lower request does not cut the backoff short
symptom: It takes a minute or more
resizer: {recovery: false, retryIntervalStart: 5m, resyncPeriod: 2h}
claims:
  - {name: data, size: 1Gi}
steps:
  - fault: {call: ControllerExpandVolume, code: UNAVAILABLE}
  - resize: {claim: data, to: 3Gi}
  - wait: 20s
  - heal: all
  - resize: {claim: data, to: 2Gi}
  - consistently: {volumeCapacity: 1Gi, for: 3m}
  - eventually: {volumeCapacity: 2Gi}
