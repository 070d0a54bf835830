name: A LimitRange refuses a request above its maximum
symptom: The edit is refused
limitRange: {max: 15Gi}
claims:
  - {name: data, size: 1Gi}
steps:
  - resize: {claim: data, to: 20Gi, refused: 403}
  - resize: {claim: data, to: 15Gi}
  - eventually: {claim: data, volumeCapacity: 15Gi}
