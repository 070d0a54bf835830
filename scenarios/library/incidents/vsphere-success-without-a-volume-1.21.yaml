name: vSphere reports success for a volume it cannot find, and a larger request ends it, in 1.21
symptom: FileSystemResizePending stays
description: >
  A fault of the driver. The PV is updated, the disk is not, and the node's size check fails until the user asks for
  more.
links: [https://github.com/kubernetes-sigs/vsphere-csi-driver/pull/2525]
kubernetes: "1.21"
driver: {profile: vsphere-7.0u2}
claims:
  - {name: data, size: 1Gi}
pods:
  - {name: app, claim: data}
steps:
  - fault: {call: ControllerExpandVolume, applied: false, times: 1}
  - resize: {claim: data, to: 2Gi}
  - consistently: {claim: data, backendSize: 1Gi, capacity: 1Gi, for: 2h}
  - resize: {claim: data, to: 3Gi}
  - eventually: {claim: data, capacity: 3Gi, filesystemSize: 3Gi}
