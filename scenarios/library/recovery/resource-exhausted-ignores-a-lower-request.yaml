name: After RESOURCE_EXHAUSTED the resizer keeps to its allocation, however low the request
symptom: Resizing stays, with no error condition
driver: {maxSize: 5Gi, tooLargeCode: RESOURCE_EXHAUSTED}
claims:
  - {name: data, size: 1Gi}
violates: [converges]
steps:
  - resize: {claim: data, to: 100Gi}
  - wait: 1m
  - resize: {claim: data, to: 3Gi}
  - settle: 2h
  - expect: {claim: data, allocated: 100Gi, backendSize: 1Gi}
