# The control plane's image, built from the Dockerfile. Required.
image: ''
envoyImage: envoyproxy/envoy:v1.40.0
imagePullPolicy: IfNotPresent
imagePullSecrets: []

# These must agree with Fission's release.
fission:
  defaultNamespace: default
  additionalNamespaces: []
  functionNamespace: ''
  # static, dynamic or cluster.
  tenancyMode: static
  # Whether its network policies are on: true, false, or auto to ask the cluster, which `helm template` cannot.
  networkPolicy: auto
  # The names of its Secrets, which can be chosen after v1.27.0.
  internalAuthSecret: fission-internal-auth
  authSecret: router
  # Its statestore.mode, embedded or external, to take async calls. The router then delivers Fission's queued ones too.
  statestore: ''
  # For an external one: a Secret whose key `dsn` names the database.
  statestoreSecret: statestore-postgres

# Recording requests: see docs/reference/recorder.md. It also needs a Redis, named here or under `env`.
recorder:
  # Installs the CRD, and lets the router read Recorders.
  enabled: false
  # Turn this off if the cluster has the CRD already.
  crd: true
  # A Secret whose key `url` is the redis:// or rediss:// URL.
  redisSecret: ''

# The TLS port: see docs/reference/tls.md. It gets a Service of its own, NAME-tls.
tls:
  # Secrets with tls.crt and tls.key. The first is for clients that name no host.
  secrets: []
  serviceType: ClusterIP

# Secrets to serve as key sets, each under its own name: see docs/reference/keys.md.
keySecrets: []

# A ConfigMap to mount at /etc/fission-envoy/files, for FISSION_ENVOY_OIDC_FILE and FISSION_ENVOY_FILTERS_FILE.
filesConfigMap: ''

# Installs ValidatingAdmissionPolicies, which takes rights over the whole cluster. They refuse an update that drops a
# guard from a trigger, and a Service that hides callers' addresses from this router.
admissionPolicy: true

# Further settings of the control plane, such as USE_ENCODED_PATH: 'true'.
env: {}

replicas: 1
# The edge layout: `replicas` control planes, and Envoys in pods of their own.
edge:
  enabled: false
  envoys: 2
  # Secrets with tls.crt, tls.key and ca.crt, for mutual TLS. docs/reference/resilience.md says what they must hold.
  controlPlaneSecret: ''
  envoySecret: ''
  # Plain text instead. Whoever reaches the port can read the configuration, with the JWT key.
  insecure: false
# How long requests may go on once a pod has closed its ports.
drainSeconds: 30
# Envoy's heap is three quarters of its memory limit, unless env has FISSION_ENVOY_HEAP_MIB.
resources:
  controlPlane:
    requests: { cpu: 100m, memory: 192Mi }
  envoy:
    requests: { cpu: 100m, memory: 192Mi }
nodeSelector: {}
tolerations: []
