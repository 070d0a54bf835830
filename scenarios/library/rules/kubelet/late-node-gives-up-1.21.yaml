# Follows `nodeExpandVolume` of 1.21.
name: In 1.21, a node stops retrying once another has finished the claim
symptom: The capacity is not what the pod sees
kubernetes: "1.21"
timing: {podSync: 1000h}
claims:
  - {name: data, size: 1Gi, accessMode: ReadWriteMany}
pods:
  - {name: app, claim: data}
  - {name: app-2, claim: data, node: node-2}
steps:
  - fault: {call: NodeExpandVolume, node: node-2, code: INTERNAL}
  - resize: {claim: data, to: 2Gi}
  - wait: 5s
  - touchPod: app-2
  - eventually: {events: [VolumeResizeFailed]}
  - touchPod: app
  - eventually: {capacity: 2Gi}
  - wait: 1s
  - heal: all
  - consistently: {node: node-2, filesystemSize: 1Gi, for: 10m}
