name: Hetzner, the disk has grown but the backend refuses the same size again
symptom: Resizing stays, with ControllerResizeError
description: >
  A fault of the driver, which no version of Kubernetes mends.
links: [https://github.com/hetznercloud/csi-driver/pull/623]
driver: {refuseNotLarger: INTERNAL}
claims:
  - {name: data, size: 1Gi}
pods:
  - {name: app, claim: data}
violates: [converges]
steps:
  - fault: {call: ControllerExpandVolume, code: UNAVAILABLE, applied: true, times: 1}
  - resize: {claim: data, to: 2Gi}
  - wait: 1m
  - settle: 2h
  - expect: {claim: data, backendSize: 2Gi, volumeCapacity: 1Gi, filesystemSize: 1Gi, cause: repeat-refused}
