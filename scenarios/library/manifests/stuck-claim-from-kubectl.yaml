name: A stuck claim, as kubectl shows it, with a way out tried on it
symptom: ControllerResizeInfeasible
driver: {profile: gce-pd}
manifests:
  - apiVersion: storage.k8s.io/v1
    kind: StorageClass
    metadata: {name: premium-rwo}
    provisioner: pd.csi.storage.gke.io
    allowVolumeExpansion: true
  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: data, namespace: shop}
    spec:
      accessModes: [ReadWriteOnce]
      resources: {requests: {storage: 500Ti}}
      storageClassName: premium-rwo
      volumeName: pvc-7f3a
    status:
      phase: Bound
      capacity: {storage: 100Gi}
      allocatedResources: {storage: 500Ti}
      allocatedResourceStatuses: {storage: ControllerResizeInfeasible}
      conditions: [{type: Resizing, status: "True"}, {type: ControllerResizeError, status: "True"}]
  - apiVersion: v1
    kind: PersistentVolume
    metadata: {name: pvc-7f3a}
    spec:
      capacity: {storage: 100Gi}
      csi: {driver: pd.csi.storage.gke.io, volumeHandle: disk-1}
  - apiVersion: v1
    kind: Pod
    metadata: {name: db-0, namespace: shop}
    spec:
      nodeName: pool-a-1
      volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
steps:
  - wait: 1h
  - expect: {claim: data, capacity: 100Gi, cause: too-large}
  - resize: {claim: data, to: 500Gi}
  - eventually: {claim: data, capacity: 500Gi, conditions: [], within: 2m}
