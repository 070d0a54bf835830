name: What if attachments waited for the expansion, and the driver refuses with ABORTED
symptom: Resizing stays, with no error condition
description: >
  The hold ends the deadlock for the codes that the resizer takes as uncertain.
whatIf: {holdAttach: true}
driver: {profile: azure-disk-offline, refuseAttached: ABORTED}
claims:
  - {name: data, size: 1Gi}
pods:
  - {name: app, claim: data, recreateAfter: 0s}
steps:
  - resize: {claim: data, to: 2Gi}
  - wait: 1m
  - deletePod: app
  - eventually: {claim: data, capacity: 2Gi, within: 6m}
