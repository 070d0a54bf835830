# Follows the kubelet's `completeWork`.
name: A pod that has just been synced waits a full period for the next, whatever other nodes do
symptom: It takes a minute or more
claims:
  - {name: data, size: 1Gi}
  - {name: spare, size: 1Gi}
steps:
  - createPod: {name: app, claim: data}
  - eventually: {pod: app, phase: Running}
  - wait: 40s
  - touchPod: app
  - wait: 1s
  - resize: {claim: data, to: 2Gi}
  - wait: 1s
  - createPod: {name: other, claim: spare, node: node-2}
  - crash: kubelet/node-2
  - consistently: {claim: data, capacity: 1Gi, for: 55s}
  - eventually: {claim: data, capacity: 2Gi, within: 40s}
