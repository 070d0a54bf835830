# Follows the kubelet's `runPreCheck`.
name: A kubelet that sees a larger PV keeps asking until the resizer hands the claim over
symptom: Nothing happens but ExternalExpanding
resizer: {running: false}
claims:
  - {name: data, size: 1Gi, accessMode: ReadWriteMany, request: 2Gi, volumeCapacity: 2Gi, backendSize: 2Gi, allocated: 2Gi}
pods:
  - {name: app, claim: data}
steps:
  - consistently: {calls: {NodeExpandVolume: 0}, for: 5m}
  - start: resizer
  - eventually: {capacity: 2Gi, within: 30s}
