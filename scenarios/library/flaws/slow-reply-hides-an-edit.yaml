name: A slow reply overwrites a newer edit in the resizer's cache, and no resync brings it back
symptom: Nothing happens but ExternalExpanding
description: >
  The resizer stores the reply to its patch without comparing versions, and a resync only reads that store again.
driver: {nodeExpand: false}
timing: {apiReply: 100ms}
claims:
  - {name: data, size: 1Gi}
violates: [converges]
steps:
  - resize: {claim: data, to: 2Gi}
  - eventually: {claim: data, capacity: 2Gi}
  - resize: {claim: data, to: 3Gi}
  - settle: 2h
  - expect: {claim: data, capacity: 2Gi, cause: stale-cache}
