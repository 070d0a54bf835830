name: What if attachments waited for the expansion, and the driver refuses with INTERNAL
symptom: Resizing stays, with ControllerResizeError
description: >
  Kubernetes has no such hold. With it the recreated pod waits, the disk detaches, and the next retry succeeds.
whatIf: {holdAttach: true}
driver: {profile: azure-disk-offline}
claims:
  - {name: data, size: 1Gi}
pods:
  - {name: app, claim: data, recreateAfter: 0s}
steps:
  - resize: {claim: data, to: 2Gi}
  - wait: 1m
  - deletePod: app
  - eventually: {claim: data, capacity: 2Gi, within: 6m}
  - eventually: {pod: app, phase: Running}
