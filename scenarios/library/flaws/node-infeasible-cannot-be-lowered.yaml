name: After the node refuses a size, a lower request changes nothing
symptom: The status goes round in a loop
description: >
  The PV has grown, so the resizer sends the allocation again and hands it back to the node, whatever the request is.
driver: {nodeMaxSize: 5Gi}
claims:
  - {name: data, size: 1Gi}
pods:
  - {name: app, claim: data}
violates: [converges]
steps:
  - resize: {claim: data, to: 10Gi}
  - eventually: {claim: data, status: NodeResizeInfeasible}
  - resize: {claim: data, to: 3Gi}
  - settle: 2h
  - expect: {claim: data, capacity: 1Gi, allocated: 10Gi, cause: node-infeasible-loop}
