# Follows the kubelet's `VerifyControllerAttachedVolume`.
name: An attached volume is not staged until the node has reported it in use
symptom: The pod stays Pending
timing: {nodeStatus: 80000h}
claims:
  - {name: data, size: 1Gi}
steps:
  - createPod: {name: app, claim: data}
  - eventually: {attached: true}
  - consistently: {calls: {NodeStageVolume: 0}, for: 10s}
