name: A disk that was grown outside Kubernetes is used only once the claim is edited to match
symptom: The capacity is not what the pod sees
claims:
  - {name: data, size: 1Gi}
pods:
  - {name: app, claim: data}
steps:
  - growBackend: {claim: data, to: 5Gi}
  - consistently: {claim: data, capacity: 1Gi, filesystemSize: 1Gi, for: 1h}
  - resize: {claim: data, to: 5Gi}
  - eventually: {claim: data, capacity: 5Gi, filesystemSize: 5Gi}
  - settle: 1h
