name: An edit just after creation is retried until the PV is in the cache
symptom: It finishes
description: >
  Fixed in this version, by resizer v2.0. A PV that is missing from the cache is an error, so the claim backs off.
links: [https://github.com/kubernetes-csi/external-resizer/pull/521]
driver: {nodeExpand: false}
steps:
  - lag: {resource: persistentvolumes, by: 5s}
  - createClaim: {name: data, size: 1Gi}
  - resize: {claim: data, to: 2Gi}
  - eventually: {claim: data, capacity: 2Gi, within: 1m}
