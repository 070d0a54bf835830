name: A class that does not allow expansion refuses the edit
symptom: The edit is refused
storageClasses:
  - {name: fixed, allowVolumeExpansion: false}
claims:
  - {name: data, size: 1Gi, storageClass: fixed}
  - {name: classless, size: 1Gi, storageClass: ""}
steps:
  - resize: {claim: data, to: 2Gi, refused: 403}
  - resize: {claim: classless, to: 2Gi, refused: 403}
  - consistently: {claim: data, request: 1Gi, noEvents: [ExternalExpanding], for: 10m}
