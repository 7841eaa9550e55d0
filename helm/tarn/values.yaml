# docs/kubernetes.md explains the layouts. values.schema.json refuses any key that is not here.

nameOverride: ""
fullnameOverride: ""

# No image is published: build the Dockerfile, push it, and name it here.
image:
  repository: tarn
  # Empty means the chart's appVersion.
  tag: ""
  # Such as sha256:…, in place of the tag.
  digest: ""
  pullPolicy: IfNotPresent
  # Names of Secrets.
  pullSecrets: []

# The store is PostgreSQL if `url` or `existingSecret` is set, and otherwise SQLite.
postgres:
  url: ""
  existingSecret: ""
  key: url
  # A Secret with the database's CA. It is mounted at /run/tarn/postgres/ca.crt, for `sslrootcert`.
  ca:
    existingSecret: ""
    key: ca.crt

# The volume for SQLite and managed tables. A server on PostgreSQL has none.
persistence:
  # With false, all is lost whenever the pod is replaced.
  enabled: true
  size: 10Gi
  # Empty means the cluster's default.
  storageClass: ""
  accessMode: ReadWriteOnce
  existingClaim: ""

# Without `existingSecret`, it is generated at the first install and never changed.
masterKey:
  existingSecret: ""
  key: master-key
  # To change the key: the one in use so far.
  previous:
    existingSecret: ""
    key: master-key

# Without `value` or `existingSecret`, it is generated at the first install.
adminToken:
  value: ""
  existingSecret: ""
  key: admin-token

oidc:
  issuer: ""
  audience: ""
  userClaim: sub
  groupsClaim: groups

log:
  filter: info
  format: json

# Lets connectors and workers use the pods' own cloud identity.
allowAmbientCredentials: false

# Claims that every pod mounts at the same path, and that catalogs may use:
#   - {path: /lake, existingClaim: lake, readOnly: false}
sharedFolders: []

server:
  replicas: 1
  # Needs PostgreSQL, and replaces `replicas`.
  autoscaling:
    enabled: false
    minReplicas: 2
    maxReplicas: 6
    cpuPercent: 75
  # Made only where there can be several replicas.
  disruptionBudget:
    enabled: true
    maxUnavailable: 1
  # A kubernetes.io/tls Secret. The port then speaks only TLS.
  tls:
    existingSecret: ""
  # Where taps' scripts reach the server. Empty means the Service, or loopback where that works.
  advertiseUrl: ""
  # More flags of `tarn serve`, such as `sql-timeout-seconds: 60`.
  flags: {}
  # Without a pool, this also holds the server's own worker.
  resources:
    requests: {cpu: 250m, memory: 512Mi}
  # The most that /tmp may hold: jobs' uploads and spilled rows. Empty means no limit.
  scratchSize: ""
  env: []
  volumes: []
  volumeMounts: []
  podAnnotations: {}
  podLabels: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  # Empty spreads replicas over nodes where it can.
  topologySpreadConstraints: []
  priorityClassName: ""

# A pool of workers, which needs PostgreSQL. Without one, each server starts its own worker.
workers:
  enabled: false
  replicas: 2
  autoscaling:
    enabled: false
    minReplicas: 2
    maxReplicas: 10
    cpuPercent: 75
  disruptionBudget:
    enabled: true
    maxUnavailable: 1
  # What servers present. Without `existingSecret`, it is generated.
  token:
    existingSecret: ""
    key: worker-token
  # A kubernetes.io/tls Secret for the name of the workers' Service.
  tls:
    existingSecret: ""
    # Its key that holds the CA, which servers trust. Empty means the system's certificates.
    caKey: ca.crt
  # More flags of `tarn-worker`, such as `max-jobs: 4`.
  flags: {}
  resources:
    requests: {cpu: "1", memory: 2Gi}
  scratchSize: ""
  env: []
  volumes: []
  volumeMounts: []
  podAnnotations: {}
  podLabels: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  topologySpreadConstraints: []
  priorityClassName: ""

service:
  type: ClusterIP
  port: 8090
  annotations: {}

# One host for gRPC, JSON, the REST routes and the console.
ingress:
  enabled: false
  className: ""
  host: ""
  # These win over the chart's own.
  annotations: {}
  tls:
    # Most controllers carry gRPC only over TLS.
    enabled: true
    # Empty means the controller's default certificate.
    secretName: ""

# /metrics without a token, on a port and a Service of its own.
metrics:
  enabled: false
  serviceMonitor:
    enabled: false
    interval: 30s
    labels: {}

networkPolicy:
  enabled: false
  # Peers that may call the server, and scrape it. Empty means any.
  from: []
  metricsFrom: []
  # Rules for outbound traffic, beside DNS and that between servers and workers. Empty allows all
  # but link-local and cloud metadata addresses, and those too with allowAmbientCredentials.
  serverEgress: []
  workerEgress: []

serviceAccount:
  create: true
  name: ""
  annotations: {}

# Both meet the restricted Pod Security Standard. On OpenShift, set the three ids to null.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile:
    type: RuntimeDefault
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
