name: A node plugin that never starts leaves the disk grown and the pod pending
symptom: The pod stays Pending
description: >
  With a wrong kubelet directory the plugin never registers, and on a tainted node its pod is never scheduled. To the
  kubelet both are the same: there is no such driver.
driver: {profile: vsphere-7.0}
claims:
  - {name: data, size: 1Gi}
steps:
  - stop: node-plugin/node-1
  - resize: {claim: data, to: 2Gi}
  - eventually: {claim: data, status: NodeResizePending}
  - createPod: {name: app, claim: data}
  - consistently: {pod: app, phase: Pending, for: 1h}
  - expect: {claim: data, backendSize: 2Gi, filesystemSize: 1Gi, events: [FailedMount], cause: component-down}
