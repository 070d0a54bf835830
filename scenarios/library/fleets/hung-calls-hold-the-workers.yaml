name: Calls that hang hold every worker for the timeout, and healthy claims wait behind them
symptom: Many claims take a long time
driver: {profile: nfs}
claims:
  - {name: hung, size: 1Gi, count: 30}
  - {name: healthy, size: 1Gi}
steps:
  - fault: {call: ControllerExpandVolume, claim: hung, delay: 1h}
  - resize: {claim: hung, to: 2Gi}
  - resize: {claim: healthy, to: 2Gi}
  - consistently: {claim: healthy, conditions: [], capacity: 1Gi, for: 30s}
  - eventually: {claim: healthy, capacity: 2Gi, within: 30s}
