# Follows the kubelet's `VerifyControllerAttachedVolume`.
name: A volume that cannot be attached is not staged
symptom: The pod stays Pending
kubernetes: "1.21"
claims:
  - {name: data, size: 1Gi}
steps:
  - fault: {call: ControllerPublishVolume, code: INTERNAL}
  - createPod: {name: app, claim: data}
  - consistently: {calls: {NodeStageVolume: 0}, for: 5m}
  - expect: {events: [FailedAttachVolume]}
