# Required: an image built from Grainyard's Dockerfile.
image: ''
# Names of Secrets.
imagePullSecrets: []

# Required: a Secret with the keys DATABASE_URL, GRAINYARD_SECRET_KEY and GRAINYARD_ADMIN_TOKEN.
# Its other keys become variables too, such as GRAINYARD_DEFAULT_AGENT_TOKEN.
existingSecret: ''
# Settings that are not secret, such as GRAINYARD_TRUSTED_PROXIES.
env: {}

replicas: 1
port: 8080
# A Secret of the type kubernetes.io/tls. With it, the port serves only HTTPS.
tlsSecret: ''

ingress:
  # With a host, an Ingress is made.
  host: ''
  className: ''
  tlsSecret: ''
  annotations: {}

# For requests and syncs under way. The server executes no runs.
terminationGracePeriodSeconds: 60
resources:
  requests: { cpu: 100m, memory: 384Mi }
securityContext:
  runAsNonRoot: true
  runAsUser: 1000
  seccompProfile: { type: RuntimeDefault }
nodeSelector: {}
tolerations: []
