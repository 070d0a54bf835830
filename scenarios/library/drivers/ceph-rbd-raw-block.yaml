name: Ceph RBD needs no node step for raw block, and rounds a gibibyte and a byte to two
symptom: It finishes
driver: {profile: ceph-rbd}
secrets: [ceph]
claims:
  - {name: data, size: 1Gi, volumeMode: Block, controllerExpandSecret: ceph}
pods:
  - {name: app, claim: data}
steps:
  - resize: {claim: data, to: "1073741825"}
  - eventually: {claim: data, capacity: 2Gi, calls: {NodeExpandVolume: 0}, within: 1s}
