# Follows the kubelet's `GetVolumesInUse`.
name: A volume that cannot be unstaged stays attached, and so cannot grow offline
symptom: Resizing stays, with ControllerResizeError
driver: {mode: offline, refuseAttached: INTERNAL}
claims:
  - {name: data, size: 1Gi}
pods:
  - {name: app, claim: data}
steps:
  - fault: {call: NodeUnstageVolume, code: INTERNAL}
  - deletePod: app
  - resize: {claim: data, to: 2Gi}
  - consistently: {attached: true, volumeCapacity: 1Gi, calls: {ControllerUnpublishVolume: 0}, for: 5m}
  - heal: all
  - eventually: {attached: false, volumeCapacity: 2Gi}
