name: A reply below the old size lowers the claim's capacity, since the resizer stores it unchecked
symptom: The capacity is not what the pod sees
driver: {nodeExpand: false}
claims:
  - {name: data, size: 2Gi}
violates: [capacity-never-falls]
steps:
  - fault: {call: ControllerExpandVolume, reply: {capacity: 1Gi}, times: 1}
  - resize: {claim: data, to: 3Gi}
  - eventually: {claim: data, capacity: 1Gi, volumeCapacity: 1Gi}
  - eventually: {claim: data, capacity: 3Gi}
