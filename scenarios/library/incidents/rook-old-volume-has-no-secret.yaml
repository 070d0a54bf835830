name: Rook, a volume made before the class had an expand secret cannot grow
symptom: ControllerResizeInfeasible
description: >
  A fault of the deployment, and the same in every version. The reference is copied to the PV when it is made.
links: [https://github.com/rook/rook/issues/5379]
driver: {profile: ceph-rbd}
secrets: [rook-csi-rbd-provisioner]
claims:
  - {name: data, size: 1Gi}
pods:
  - {name: app, claim: data}
steps:
  - applyStorageClass: {name: standard, allowVolumeExpansion: true, controllerExpandSecret: rook-csi-rbd-provisioner}
  - resize: {claim: data, to: 2Gi}
  - consistently: {claim: data, backendSize: 1Gi, for: 1h}
  - expect: {claim: data, status: ControllerResizeInfeasible, cause: secret-missing}
