name: A volume that is bound to a new claim halfway keeps its old filesystem, in 1.21
symptom: The capacity is not what the pod sees
description: >
  Not fixed in this version. The fix is the pre-resize-capacity annotation, which e2e/rebound-volume shows.
links: [https://github.com/kubernetes/kubernetes/issues/88683]
kubernetes: "1.21"
claims:
  - {name: data, size: 1Gi}
violates: [capacity-is-real]
steps:
  - resize: {claim: data, to: 2Gi}
  - eventually: {claim: data, events: [FileSystemResizeRequired]}
  - deleteClaim: data
  - eventually: {claim: data, deleted: true}
  - createClaim: {name: restored, size: 2Gi, volumeOf: data}
  - createPod: {name: app, claim: restored}
  - consistently: {claim: restored, capacity: 2Gi, filesystemSize: 1Gi, calls: {NodeExpandVolume: 0}, for: 1h}
