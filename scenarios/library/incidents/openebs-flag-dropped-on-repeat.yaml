name: OpenEBS LVM, a repeated call drops the node flag and the filesystem stays small
symptom: The capacity is not what the pod sees
description: >
  A fault of the driver, which no version of Kubernetes mends. A conflict forces a second call, and the resizer
  believes the second answer.
links: [https://github.com/openebs/lvm-localpv/pull/481]
driver: {onRepeat: {nodeExpansionRequired: false}}
claims:
  - {name: data, size: 1Gi}
pods:
  - {name: app, claim: data}
violates: [capacity-is-real]
steps:
  - resize: {claim: data, to: 2Gi}
  - eventually: {claim: data, volumeCapacity: 2Gi}
  - touchClaim: data
  - eventually: {claim: data, capacity: 2Gi, conditions: []}
  - consistently: {claim: data, filesystemSize: 1Gi, calls: {NodeExpandVolume: 0}, for: 1h}
