# ceph/ceph-csi at 52fcb7b00, internal/cephfs.
summary: CephFS, a share that needs a controller secret and no node step
driver:
  name: cephfs.ceph.resizelab.io
  attach: false
  nodeExpand: false
  roundUpTo: 4Mi
  roundLargeUpTo: 1Gi
  replyCapacity: rounded
  refuseBusy: ABORTED
  needsSecrets: controller
