name: What if attachments waited for the expansion, and the driver refuses with INVALID_ARGUMENT
symptom: ControllerResizeInfeasible
description: >
  The hold ends the deadlock here too, after the slow retry. OUT_OF_RANGE and NOT_FOUND are treated alike.
whatIf: {holdAttach: true}
driver: {profile: azure-disk-offline, refuseAttached: INVALID_ARGUMENT}
claims:
  - {name: data, size: 1Gi}
pods:
  - {name: app, claim: data, recreateAfter: 0s}
steps:
  - resize: {claim: data, to: 2Gi}
  - wait: 1m
  - deletePod: app
  - consistently: {pod: app, phase: Terminating, for: 100ms}
  - eventually: {claim: data, capacity: 2Gi, within: 6m}
