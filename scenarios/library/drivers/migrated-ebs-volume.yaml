name: A volume of an in-tree plugin is expanded once the controller manager has named its resizer
symptom: Nothing happens but ExternalExpanding
driver: {profile: ebs}
claims:
  - {name: data, size: 1Gi, source: migrated}
pods:
  - {name: app, claim: data}
steps:
  - apiFault: {component: controller-manager, verb: patch}
  - resize: {claim: data, to: 2Gi}
  - consistently: {claim: data, conditions: [], for: 10m}
  - heal: all
  - eventually: {claim: data, capacity: 2Gi, within: 3m}
