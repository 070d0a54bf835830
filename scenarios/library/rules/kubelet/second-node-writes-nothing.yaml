# Follows the kubelet's `expandOnPlugin`.
name: A node that follows another writes nothing, so a change to the claim does not make it call again
symptom: It finishes
timing: {podSync: 1000h}
claims:
  - {name: data, size: 1Gi, accessMode: ReadWriteMany}
pods:
  - {name: app, claim: data}
  - {name: app-2, claim: data, node: node-2}
steps:
  - fault: {call: NodeExpandVolume, node: node-2, delay: 20s}
  - resize: {claim: data, to: 2Gi}
  - wait: 5s
  - touchPod: app
  - eventually: {capacity: 2Gi}
  - touchPod: app-2
  - wait: 5s
  - touchClaim: data
  - wait: 2m
  - expect: {node: node-2, filesystemSize: 2Gi, calls: {NodeExpandVolume: 2}}
