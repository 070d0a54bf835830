name: A request that is lowered to within the PV's size keeps the refused allocation
symptom: The status goes round in a loop
description: >
  The driver rounded up, so the PV is above the capacity. The resizer takes a lower request only if it is above the PV.
driver: {roundUpTo: 2Gi, maxSize: 4Gi}
claims:
  - {name: data, size: 1Gi}
pods:
  - {name: app, claim: data}
violates: [converges]
steps:
  - resize: {claim: data, to: 1536Mi}
  - eventually: {claim: data, capacity: 1536Mi, volumeCapacity: 2Gi}
  - resize: {claim: data, to: 5Gi}
  - eventually: {claim: data, status: ControllerResizeInfeasible}
  - resize: {claim: data, to: 1792Mi}
  - settle: 2h
  - expect: {claim: data, capacity: 1536Mi, allocated: 5Gi, cause: refused-allocation-repeats}
