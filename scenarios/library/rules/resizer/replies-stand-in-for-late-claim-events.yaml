# Follows the resizer's `markControllerResizeInProgress`.
name: A late watch of claims does not hold up a retry
symptom: It takes a minute or more
claims:
  - {name: data, size: 1Gi}
steps:
  - lag: {resource: pvc, by: 1m}
  - fault: {call: ControllerExpandVolume, code: UNAVAILABLE, times: 1}
  - resize: {claim: data, to: 2Gi}
  - eventually: {calls: {ControllerExpandVolume: 1}}
  - eventually: {status: NodeResizePending, within: 20s}
