name: After the driver rounds up, the kubelet reads a finished claim ten times a second for ever
symptom: A finished claim keeps causing traffic
driver: {profile: gce-pd}
claims:
  - {name: data, size: 1Gi}
pods:
  - {name: app, claim: data}
violates: [goes-quiet]
steps:
  - resize: {claim: data, to: 1500Mi}
  - settle: 1h
  - expect: {claim: data, capacity: 1500Mi, volumeCapacity: 2Gi, calls: {NodeExpandVolume: 1}}
