# Follows the kubelet's `reconstructVolumes`.
name: A restarted kubelet publishes its volumes again, and the pods keep running
symptom: It finishes
claims:
  - {name: data, size: 1Gi}
pods:
  - {name: app, claim: data}
steps:
  - crash: kubelet/node-1
  - consistently: {pod: app, phase: Running, for: 1m}
  - expect: {calls: {NodePublishVolume: 1, NodeUnpublishVolume: 0}}
