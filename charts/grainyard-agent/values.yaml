# Required: an image built from Grainyard's Dockerfile. Runs use it too.
image: ''
# Names of Secrets, which must exist in each namespace that has runs.
imagePullSecrets: []

# Required: the server's HTTPS address.
server: ''
# Required: a Secret with the key GRAINYARD_AGENT_TOKEN. Its other keys become variables too, such as HTTPS_PROXY.
existingSecret: ''
# A ConfigMap with the key ca.crt, if the server's certificate is from a private CA.
caConfigMap: ''
# Settings that are not secret, such as GRAINYARD_RUN_TIMEOUT or NO_PROXY.
env: {}

# Runs at once.
concurrency: 16

# How runs' pods are made, and what blueprints may ask for: see docs/operating/kubernetes.md.
runs:
  resources:
    requests: { cpu: 250m, memory: 256Mi }
  allow:
    # Each must exist. The chart gives the agent its rights there, and adds the runner account.
    namespaces: []

# The rest is for the agent's own pod. It waits only for Jobs that it is creating, since runs go on without it.
terminationGracePeriodSeconds: 60
resources:
  requests: { cpu: 50m, memory: 128Mi }
securityContext:
  runAsNonRoot: true
  runAsUser: 1000
  seccompProfile: { type: RuntimeDefault }
nodeSelector: {}
tolerations: []
