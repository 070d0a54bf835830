# Follows client-go's reflector, which lists and watches again.
name: One refused watch delays no later event
symptom: It finishes
claims:
  - {name: data, size: 1Gi}
steps:
  - apiFault: {verb: watch, resource: pvc, times: 1}
  - wait: 2m
  - resize: {claim: data, to: 2Gi}
  - eventually: {volumeCapacity: 2Gi, within: 5s}
