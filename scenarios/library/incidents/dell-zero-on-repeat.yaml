name: Dell Unity, a repeated call reports a capacity of zero
symptom: Resizing stays, with no error condition
description: >
  A fault of the driver, which no version of Kubernetes mends. The report does not say why the calls were repeated;
  here one times out.
links: [https://github.com/dell/csm/issues/507]
driver: {onRepeat: {capacity: 0}}
claims:
  - {name: data, size: 1Gi, count: 3}
pods:
  - {name: app, claim: data}
violates: [converges]
steps:
  - fault: {call: ControllerExpandVolume, claim: data-1, delay: 15s, times: 1}
  - resize: {claim: data, to: 2Gi}
  - wait: 1m
  - settle: 2h
  - expect: {claim: data, capacity: 2Gi, count: 2}
  - expect: {claim: data-1, backendSize: 2Gi, volumeCapacity: 1Gi, cause: wrong-reply}
