name: A volume is grown between two pods
symptom: It finishes
driver: {mode: offline}
claims:
  - {name: data, size: 1Gi}
pods:
  - {name: app, claim: data}
steps:
  - deletePod: app
  - eventually: {claim: data, attached: false}
  - resize: {claim: data, to: 2Gi}
  - eventually: {claim: data, volumeCapacity: 2Gi, status: NodeResizePending, noEvents: [VolumeResizeFailed]}
  - createPod: {name: app-2, claim: data, node: node-2}
  - eventually: {claim: data, capacity: 2Gi, filesystemSize: 2Gi, conditions: []}
  - settle: 1h
