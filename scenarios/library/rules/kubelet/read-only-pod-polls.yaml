# Follows the kubelet's `AddPodToVolume`.
name: A read-only pod on a grown PV leaves its kubelet polling
symptom: FileSystemResizePending stays
claims:
  - {name: data, size: 1Gi}
steps:
  - resize: {claim: data, to: 2Gi}
  - eventually: {volumeCapacity: 2Gi}
  - wait: 1s
  - createPod: {name: reader, claim: data, readOnly: true}
  - eventually: {pod: reader, phase: Running}
  - apiFault: {component: kubelet/node-1, verb: get, resource: pvc, code: 500}
  - eventually: {events: [FileSystemResizeFailed, VolumeResizeFailed], within: 1s}
