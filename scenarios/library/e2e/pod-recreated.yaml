name: A pod that is recreated after the controller step finishes the expansion at its mount
symptom: It takes a minute or more
claims:
  - {name: data, size: 1Gi}
pods:
  - {name: app, claim: data, recreateWhen: FileSystemResizePending}
steps:
  - resize: {claim: data, to: 2Gi}
  - eventually: {claim: data, capacity: 2Gi, calls: {NodeUnpublishVolume: 1, NodeExpandVolume: 1}, within: 20s}
  - settle: 1h
  - expect: {pod: app, phase: Running}
