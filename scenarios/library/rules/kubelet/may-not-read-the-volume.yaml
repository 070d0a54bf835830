# Follows the kubelet's `processPodVolumes`.
name: A kubelet that cannot read the PV never learns that it has grown
symptom: FileSystemResizePending stays
claims:
  - {name: data, size: 1Gi}
pods:
  - {name: app, claim: data}
steps:
  - apiFault: {component: kubelet/node-1, verb: get, resource: pv}
  - resize: {claim: data, to: 2Gi}
  - consistently: {calls: {NodeExpandVolume: 0}, for: 10m}
  - heal: all
  - eventually: {capacity: 2Gi, within: 2m}
