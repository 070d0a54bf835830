# Follows the resizer's `getCredentials`.
name: The driver is not called while the Secret for the controller is missing
symptom: Resizing stays, with no error condition
claims:
  - {name: data, size: 1Gi, controllerExpandSecret: login}
steps:
  - resize: {claim: data, to: 2Gi}
  - eventually: {events: [VolumeResizeFailed]}
  - consistently: {conditions: [Resizing], calls: {ControllerExpandVolume: 0}, for: 1m}
  - createSecret: login
  - eventually: {volumeCapacity: 2Gi}
