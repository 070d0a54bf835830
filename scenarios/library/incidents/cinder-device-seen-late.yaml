name: Cinder, the node grows the filesystem before it sees the larger device
symptom: The capacity is not what the pod sees
description: >
  A fault of the driver, which no version of Kubernetes mends. A new pod does not help, since nothing is pending.
links: [https://github.com/kubernetes/cloud-provider-openstack/pull/861]
driver: {profile: cinder, deviceLag: 5m}
claims:
  - {name: data, size: 1Gi}
pods:
  - {name: app, claim: data, recreateAfter: 0s}
violates: [capacity-is-real]
steps:
  - resize: {claim: data, to: 2Gi}
  - eventually: {claim: data, capacity: 2Gi, filesystemSize: 1Gi}
  - wait: 10m
  - deletePod: app
  - consistently: {claim: data, filesystemSize: 1Gi, for: 1h}
