# Follows `checkVolumeFSResize` of 1.21.
name: In 1.21, a running read-only pod causes no attempt and no warning
symptom: FileSystemResizePending stays
kubernetes: "1.21"
claims:
  - {name: data, size: 1Gi}
pods:
  - {name: app, claim: data, readOnly: true}
steps:
  - resize: {claim: data, to: 2Gi}
  - consistently: {capacity: 1Gi, noEvents: [FileSystemResizeFailed], for: 10m}
