# Follows `updatePVC` of resizer v1.1.
name: In 1.21, a finished node step does not cut the backoff short
symptom: It takes a minute or more
kubernetes: "1.21"
resizer: {retryIntervalStart: 5m, resyncPeriod: 2h}
claims:
  - {name: data, size: 1Gi}
steps:
  - resize: {claim: data, to: 2Gi}
  - eventually: {conditions: [FileSystemResizePending]}
  - fault: {call: ControllerExpandVolume, code: UNAVAILABLE}
  - resize: {claim: data, to: 3Gi}
  - wait: 20s
  - heal: all
  - createPod: {name: app, claim: data}
  - eventually: {capacity: 2Gi, within: 1m}
  - consistently: {volumeCapacity: 2Gi, for: 2m}
  - eventually: {volumeCapacity: 3Gi}
