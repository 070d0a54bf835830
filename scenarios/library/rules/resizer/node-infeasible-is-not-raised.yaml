# Follows the resizer's `expandAndRecover`.
name: After a node has refused a size, a higher request waits until that size is done
symptom: FileSystemResizePending stays
driver: {controllerExpand: false}
claims:
  - {name: data, size: 1Gi, request: 5Gi, allocated: 3Gi, status: NodeResizeInfeasible, volumeCapacity: 3Gi}
steps:
  - eventually: {status: NodeResizePending}
  - consistently: {allocated: 3Gi, volumeCapacity: 3Gi, for: 1m}
