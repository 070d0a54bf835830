name: CephFS finishes on the controller, and its annotation keeps every node from being called
symptom: It finishes
driver: {profile: cephfs}
secrets: [ceph]
claims:
  - {name: data, size: 1Gi, accessMode: ReadWriteMany, controllerExpandSecret: ceph}
pods:
  - {name: app, claim: data}
  - {name: app-2, claim: data, node: node-2}
steps:
  - resize: {claim: data, to: 5Gi}
  - settle: 1h
  - expect: {claim: data, capacity: 5Gi, calls: {NodeGetCapabilities: 0, NodeExpandVolume: 0}}
