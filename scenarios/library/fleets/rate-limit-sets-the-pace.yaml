name: 500 claims take about 329 seconds at the default rate limit
symptom: Many claims take a long time
description: >
  The real resizer took 328.67 s. The bounds are 10% either side of that.
driver: {profile: nfs}
claims:
  - {name: share, size: 1Gi, count: 500}
steps:
  - resize: {claim: share, to: 2Gi}
  - consistently: {claim: share, capacity: 2Gi, count: {max: 499}, for: 296s}
  - eventually: {claim: share, capacity: 2Gi, within: 66s}
