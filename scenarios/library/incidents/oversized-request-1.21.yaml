name: An oversized request can be neither met nor withdrawn, in 1.21
symptom: The edit is refused
description: >
  Not fixed in this version.
links: [https://github.com/kubernetes-csi/external-resizer/issues/132]
kubernetes: "1.21"
driver: {maxSize: 10Gi}
claims:
  - {name: data, size: 1Gi}
violates: [converges]
steps:
  - resize: {claim: data, to: 100Gi}
  - eventually: {claim: data, events: [VolumeResizeFailed]}
  - resize: {claim: data, to: 5Gi, refused: 422}
  - settle: 2h
