# Built from deploy/Containerfile and pushed to your registry.
image: traceq:0.1.0
imagePullSecrets: []
replicas: 2

# Claims that exist already. The first is mounted read-only. The second must be
# ReadWriteMany, and writable by runAsUser.
tracesClaim: traces
indexClaim: traceq-index
indexSize: 100GiB

# Secrets that exist already: one of the type kubernetes.io/tls, whose certificate
# names the Service, and one whose key "tokens" has the file that `traceqd token` writes.
tlsSecret: traceq-tls
tokensSecret: traceq-tokens
# Also takes client certificates that ca.crt in the TLS Secret has signed.
clientCertificates: false

# Lines of "NAME: DIRECTORY". All else is denied.
access: ""

runAsUser: 10001
runAsGroup: 10001
# The groups that may read the traces. There is no fsGroup, since Kubernetes would
# then change the owners of users' files.
supplementalGroups: []

# Threads and memory follow the limits.
resources:
  requests: {cpu: "2", memory: 6Gi}
  limits: {cpu: "4", memory: 6Gi}

port: 7430
# Metrics for Prometheus, which name no trace and need no identity. 0 turns them off.
metricsPort: 9464
nodeSelector: {}
tolerations: []
