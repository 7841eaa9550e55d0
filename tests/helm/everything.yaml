# Turns on all that the chart can make.
image:
  repository: registry.example.com/tarn
  tag: "7"
  pullSecrets: [registry]
postgres:
  url: postgres://tarn:password@db/tarn
  ca: {existingSecret: postgres-ca}
oidc: {issuer: "https://id.example.com", audience: tarn}
sharedFolders:
  - {path: /lake, existingClaim: lake}
  - {path: /archive, existingClaim: archive, readOnly: true}
server:
  autoscaling: {enabled: true}
  tls: {existingSecret: server-tls}
  scratchSize: 1Gi
  env: [{name: TZ, value: UTC}]
  podLabels: {team: data}
  podAnnotations: {owner: data}
  nodeSelector: {disk: ssd}
  tolerations: [{key: data, operator: Exists}]
workers:
  enabled: true
  autoscaling: {enabled: true}
  disruptionBudget: {maxUnavailable: 25%}
  tls: {existingSecret: worker-tls}
  flags: {max-jobs: 4}
  volumes: [{name: pip, configMap: {name: pip}}]
  volumeMounts: [{name: pip, mountPath: /etc/pip.conf, subPath: pip.conf}]
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms: [{matchExpressions: [{key: large, operator: Exists}]}]
service: {type: LoadBalancer, port: 443}
ingress:
  enabled: true
  className: nginx
  host: tarn.example.com
  annotations: {nginx.ingress.kubernetes.io/proxy-body-size: 1g}
  tls: {secretName: public-tls}
metrics:
  enabled: true
  serviceMonitor: {enabled: true, labels: {release: prometheus}}
networkPolicy:
  enabled: true
  from: [{namespaceSelector: {matchLabels: {role: ingress}}}]
  metricsFrom: [{namespaceSelector: {matchLabels: {role: monitoring}}}]
  workerEgress: [{ports: [{port: 443}]}]
serviceAccount:
  annotations: {example.com/role: tarn}
