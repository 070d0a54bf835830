# kubernetes-sigs/azurefile-csi-driver at 7b5ae18e7, pkg/azurefile.
summary: Azure File, a share whose quota is rounded to GiB while the reply repeats the request
driver:
  name: azure-file.resizelab.io
  mode: none
  attach: false
  nodeExpand: false
  roundUpTo: 1Gi
  replyCapacity: requested
  tooLargeCode: INTERNAL
