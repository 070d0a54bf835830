# Follows client-go's reflector, which lists again after a backoff of 30 to 60 s.
name: A resizer that may list claims but not watch them notices an edit late
symptom: It takes a minute or more
claims:
  - {name: data, size: 1Gi}
steps:
  - wait: 1m
  - apiFault: {verb: watch, resource: pvc}
  - resize: {claim: data, to: 2Gi}
  - consistently: {allocated: none, for: 25s}
  - eventually: {volumeCapacity: 2Gi, within: 1m}
