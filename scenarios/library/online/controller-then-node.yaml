name: A mounted volume grows on the controller, then on the node
claims:
  - {name: data, size: 1Gi}
steps:
  - resize: {claim: data, to: 2Gi}
