name: vSphere 7.0, from a missing sidecar to a missing RBAC rule to an attached disk
symptom: Nothing happens but ExternalExpanding
description: >
  Three obstacles, each of which hides the next. The disk grows once its pod is scaled to zero.
kubernetes: "1.21"
driver: {profile: vsphere-7.0}
resizer: {running: false}
claims:
  - {name: data, size: 200Gi}
pods:
  - {name: app, claim: data, recreateAfter: 0s}
steps:
  - resize: {claim: data, to: 210Gi}
  - wait: 1h
  - expect: {claim: data, conditions: [], events: [ExternalExpanding], cause: no-resizer}
  - apiFault: {verb: patch, resource: persistentvolumeclaims/status}
  - start: resizer
  - wait: 1h
  - expect: {claim: data, conditions: [], calls: {ControllerExpandVolume: 0}, cause: api-refuses}
  - heal: all
  - wait: 1h
  - expect: {claim: data, conditions: [Resizing], backendSize: 200Gi, cause: volume-in-use}
  - scaleDown: app
  - eventually: {claim: data, volumeCapacity: 210Gi, conditions: [FileSystemResizePending]}
  - createPod: {name: app, claim: data}
  - eventually: {claim: data, capacity: 210Gi, filesystemSize: 210Gi, conditions: []}
