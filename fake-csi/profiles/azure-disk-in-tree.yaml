# kubernetes/kubernetes at 018a571c. The plugin was not a CSI driver: the controller manager made its
# controller step, and passed on Azure's HTTP 409. Here the resizer stands in, and UNKNOWN for the 409.
summary: The in-tree Azure Disk plugin of 2018, which cannot grow the disk of a running VM
driver:
  name: in-tree.azure-disk.resizelab.io
  mode: none
  refuseAttached: UNKNOWN
  checksSizeFirst: true
  roundUpTo: 1Gi
  replyCapacity: rounded
  maxSize: 32Ti
  tooLargeCode: UNKNOWN
