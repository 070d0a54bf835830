# The states, sizes, calls and events are those of a recording of Kubernetes 1.34.3 (case 12).
name: A driver makes less than was asked, and the claim shows the full size anyway
symptom: The capacity is not what the pod sees
description: >
  The kubelet writes the allocation as the capacity, whatever the PV has. Its patch races the resizer's retries, so
  the number of laps varies.
driver: {silentMaxSize: 2Gi}
claims:
  - {name: data, size: 1Gi}
pods:
  - {name: app, claim: data}
violates: [capacity-is-real]
steps:
  - resize: {claim: data, to: 3Gi}
  - eventually: {claim: data, request: 3Gi, capacity: 3Gi, allocated: 3Gi, status: none, conditions: []}
  - wait: 1m
  - history:
      claim: data
      prefix: true
      states:
        - {request: 3Gi, capacity: 1Gi, allocated: none, status: none, conditions: []}
        - {request: 3Gi, capacity: 1Gi, allocated: 3Gi, status: ControllerResizeInProgress, conditions: [Resizing]}
        - {request: 3Gi, capacity: 1Gi, allocated: 3Gi, status: NodeResizePending, conditions: [Resizing, FileSystemResizePending]}
        - {request: 3Gi, capacity: 1Gi, allocated: 3Gi, status: NodeResizeInProgress, conditions: [Resizing, FileSystemResizePending]}
  - expect:
      claim: data
      volumeCapacity: 2Gi
      backendSize: 2Gi
      calls: {ControllerExpandVolume: {min: 2}, NodeExpandVolume: {min: 1}}
      events: [ExternalExpanding, Resizing, FileSystemResizeRequired, FileSystemResizeSuccessful]
      noEvents: [VolumeResizeSuccessful, FileSystemResizeFailed, FailedMount]
  - expect: {pod: app, phase: Running}
