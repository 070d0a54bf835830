# ceph/ceph-csi at 52fcb7b00, internal/rbd. Raw block is taken to be unencrypted.
summary: Ceph RBD, which needs a controller secret and rounds to MiB, or to GiB from 1Gi up
driver:
  name: rbd.ceph.resizelab.io
  attach: false
  blockNodeExpansionRequired: false
  roundUpTo: 1Mi
  roundLargeUpTo: 1Gi
  refuseBusy: ABORTED
  needsSecrets: controller
