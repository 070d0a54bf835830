name: Quota follows the allocation, and is given back only when the lower size is allocated
symptom: The edit is refused
driver: {maxSize: 10Gi}
quotas:
  - {name: storage, storage: 50Gi}
claims:
  - {name: data, size: 1Gi}
pods:
  - {name: app, claim: data}
steps:
  - resize: {claim: data, to: 60Gi, refused: 403}
  - resize: {claim: data, to: 50Gi}
  - eventually: {claim: data, status: ControllerResizeInfeasible, quotaUsed: 50Gi}
  - stop: resizer
  - resize: {claim: data, to: 5Gi}
  - consistently: {quotaUsed: 50Gi, for: 10m}
  - start: resizer
  - eventually: {claim: data, capacity: 5Gi, quotaUsed: 5Gi}
