name: An edit just after creation waits for the resync, in 1.21
symptom: Nothing happens but ExternalExpanding
description: >
  The PV is not yet in the resizer's cache, and the claim is dropped from the queue. Not fixed in this version.
links: [https://github.com/kubernetes-csi/external-resizer/pull/521]
kubernetes: "1.21"
driver: {nodeExpand: false}
steps:
  - lag: {resource: persistentvolumes, by: 5s}
  - createClaim: {name: data, size: 1Gi}
  - resize: {claim: data, to: 2Gi}
  - consistently: {claim: data, conditions: [], calls: {ControllerExpandVolume: 0}, for: 9m}
  - eventually: {claim: data, capacity: 2Gi, within: 2m}
