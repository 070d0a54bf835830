# Follows the resizer's flag --resync-period.
name: With a resync period of 0, an edit of the PV is never noticed
symptom: FileSystemResizePending stays
resizer: {resyncPeriod: 0s}
claims:
  - {name: data, size: 1Gi}
steps:
  - resize: {claim: data, to: 2Gi}
  - eventually: {status: NodeResizePending}
  - wait: 1m
  - editVolume: {claim: data, capacity: 1Gi}
  - consistently: {volumeCapacity: 1Gi, for: 30m}
