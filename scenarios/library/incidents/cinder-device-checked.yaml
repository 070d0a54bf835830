name: Cinder with a size check fails the node call until the device has grown
symptom: NodeResizeError
description: >
  The driver's fix, with rescan-on-resize.
links: [https://github.com/kubernetes/cloud-provider-openstack/pull/861]
driver: {profile: cinder, deviceLag: 5m, nodeChecksSize: true}
claims:
  - {name: data, size: 1Gi}
pods:
  - {name: app, claim: data}
steps:
  - resize: {claim: data, to: 2Gi}
  - consistently: {claim: data, capacity: 1Gi, for: 5m}
  - eventually: {claim: data, capacity: 2Gi, filesystemSize: 2Gi, within: 3m}
