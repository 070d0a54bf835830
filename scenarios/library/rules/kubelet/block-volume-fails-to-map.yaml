# Follows the kubelet's `GenerateMapVolumeFunc`.
name: A raw block volume that cannot grow at mount gives FailedMapVolume
symptom: The pod stays Pending
claims:
  - {name: data, size: 1Gi, volumeMode: Block}
steps:
  - resize: {claim: data, to: 2Gi}
  - eventually: {volumeCapacity: 2Gi}
  - wait: 1s
  - fault: {call: NodeExpandVolume, code: INTERNAL}
  - createPod: {name: app, claim: data}
  - wait: 1m
  - expect: {claim: data, pod: app, phase: Pending, events: [FailedMapVolume], noEvents: [FailedMount]}
