name: vSphere reports success for a volume it cannot find, and the node step fails for good
symptom: NodeResizeError
description: >
  A fault of the driver, which no version of Kubernetes mends.
links: [https://github.com/kubernetes-sigs/vsphere-csi-driver/pull/2525]
driver: {profile: vsphere-7.0u2}
claims:
  - {name: data, size: 1Gi}
pods:
  - {name: app, claim: data}
violates: [converges]
steps:
  - fault: {call: ControllerExpandVolume, applied: false, times: 1}
  - resize: {claim: data, to: 2Gi}
  - wait: 1m
  - settle: 2h
  - expect: {claim: data, volumeCapacity: 2Gi, backendSize: 1Gi, cause: device-too-small}
