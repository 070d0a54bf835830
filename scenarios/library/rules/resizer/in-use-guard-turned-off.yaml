# Follows the resizer's flag --handle-volume-inuse-error.
name: Without the in-use guard, the driver is called again while the pod runs
symptom: Resizing stays, with ControllerResizeError
driver: {mode: offline}
resizer: {handleVolumeInUseError: false}
claims:
  - {name: data, size: 1Gi}
pods:
  - {name: app, claim: data}
steps:
  - resize: {claim: data, to: 2Gi}
  - eventually: {capacity: 1Gi, calls: {ControllerExpandVolume: {min: 4}}, within: 2m}
