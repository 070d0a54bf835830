name: Claims that fail for ever back off, and do not starve healthy ones
symptom: Many claims take a long time
driver: {profile: nfs}
claims:
  - {name: broken, size: 1Gi, count: 50}
  - {name: healthy, size: 1Gi, count: 50}
steps:
  - fault: {call: ControllerExpandVolume, claim: broken, code: INTERNAL}
  - resize: {claim: broken, to: 2Gi}
  - wait: 1m
  - resize: {claim: healthy, to: 2Gi}
  - eventually: {claim: healthy, capacity: 2Gi, within: 90s}
  - heal: all
  - eventually: {claim: broken, capacity: 2Gi, queueDepth: 0, within: 10m}
