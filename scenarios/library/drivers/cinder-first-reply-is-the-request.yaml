name: Cinder rounds the disk up but reports the request, which spares it the rounding flaws
symptom: It finishes
driver: {profile: cinder}
claims:
  - {name: data, size: 1Gi}
pods:
  - {name: app, claim: data}
steps:
  - resize: {claim: data, to: 1500Mi}
  - settle: 1h
  - expect: {claim: data, capacity: 1500Mi, volumeCapacity: 1500Mi, backendSize: 2Gi}
