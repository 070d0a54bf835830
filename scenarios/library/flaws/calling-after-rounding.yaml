name: On a ReadWriteMany claim, that poll is a node call each time
symptom: A finished claim keeps causing traffic
driver: {roundUpTo: 1Gi}
claims:
  - {name: data, size: 1Gi, accessMode: ReadWriteMany}
pods:
  - {name: app, claim: data}
violates: [goes-quiet]
steps:
  - resize: {claim: data, to: 1500Mi}
  - eventually: {claim: data, capacity: 1500Mi}
  - wait: 10s
  - expect: {claim: data, calls: {NodeExpandVolume: {min: 50}}}
  - settle: 1h
