# Follows the proposal that `whatIf.holdAttach` tries.
name: A held pod starts when the request is lowered to the PV, and a running pod is never held
symptom: The pod stays Pending
whatIf: {holdAttach: true}
resizer: {running: false}
claims:
  - {name: data, size: 1Gi, request: 3Gi, volumeCapacity: 2Gi, backendSize: 3Gi}
steps:
  - createPod: {name: app, claim: data}
  - consistently: {pod: app, phase: Pending, for: 5m}
  - resize: {claim: data, to: 2Gi}
  - eventually: {claim: data, capacity: 2Gi, pod: app, phase: Running, within: 30s}
  - resize: {claim: data, to: 4Gi}
  - editVolume: {claim: data, capacity: 3Gi}
  - eventually: {capacity: 3Gi, within: 2m}
