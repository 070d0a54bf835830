# Follows client-go's reflector, which lists again after each backoff.
name: A resizer that may list claims but not watch them notices an edit late
symptom: It takes a minute or more
claims:
  - {name: data, size: 1Gi}
steps:
  - stop: resizer
  - apiFault: {verb: watch, resource: pvc}
  - start: resizer
  - wait: 1m
  - resize: {claim: data, to: 2Gi}
  - consistently: {allocated: none, for: 200ms}
  - eventually: {volumeCapacity: 2Gi, within: 2m}
