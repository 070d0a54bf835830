name: A volume is grown twice under a running pod
symptom: It finishes
claims:
  - {name: data, size: 1Gi}
pods:
  - {name: app, claim: data}
steps:
  - resize: {claim: data, to: 2Gi}
  - eventually: {claim: data, capacity: 2Gi, conditions: []}
  - resize: {claim: data, to: 3Gi}
  - eventually: {claim: data, capacity: 3Gi, filesystemSize: 3Gi, conditions: []}
  - settle: 1h
