name: What if attachments waited for the expansion, and the driver refuses with FAILED_PRECONDITION
symptom: The pod stays Pending
description: >
  With the code that the spec prescribes, the hold makes it worse. The resizer's guard counts the pending pod as a
  user and never calls again, so the detached disk does not grow and the pod does not start.
whatIf: {holdAttach: true}
driver: {profile: azure-disk-offline, refuseAttached: FAILED_PRECONDITION}
claims:
  - {name: data, size: 1Gi}
pods:
  - {name: app, claim: data, recreateAfter: 0s}
steps:
  - resize: {claim: data, to: 2Gi}
  - wait: 1m
  - deletePod: app
  - eventually: {claim: data, attached: false}
  - consistently: {claim: data, backendSize: 1Gi, pod: app, phase: Pending, for: 2h}
