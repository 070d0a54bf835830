name: GCE PD answers a size above its maximum with INVALID_ARGUMENT
symptom: ControllerResizeInfeasible
driver: {profile: gce-pd}
claims:
  - {name: data, size: 1Gi}
pods:
  - {name: app, claim: data}
steps:
  - resize: {claim: data, to: 100Ti}
  - settle: 1h
  - expect: {claim: data, status: ControllerResizeInfeasible, cause: too-large}
