name: The resizer exits with its controller plugin, and takes the work up when that is back
symptom: Nothing happens but ExternalExpanding
claims:
  - {name: data, size: 1Gi}
pods:
  - {name: app, claim: data}
steps:
  - stop: controller-plugin
  - resize: {claim: data, to: 2Gi}
  - consistently: {claim: data, conditions: [], for: 10m}
  - expect: {claim: data, cause: component-down}
  - settle: 1h
  - expect: {claim: data, capacity: 2Gi}
