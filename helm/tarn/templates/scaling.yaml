{{- $components := dict "server" .Values.server }}
{{- if .Values.workers.enabled }}
{{- $_ := set $components "worker" .Values.workers }}
{{- end }}
{{- range $component, $values := $components }}
{{- $pods := dict "root" $ "component" $component }}
{{- if $values.autoscaling.enabled }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  {{- include "tarn.metadata" $pods | nindent 2 }}
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: {{ include "tarn.componentName" $pods }}
  minReplicas: {{ int $values.autoscaling.minReplicas }}
  maxReplicas: {{ int $values.autoscaling.maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target:
          type: Utilization
          averageUtilization: {{ int $values.autoscaling.cpuPercent }}
{{- end }}
{{- if and $values.disruptionBudget.enabled (or $values.autoscaling.enabled (gt (int $values.replicas) 1)) }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "tarn.metadata" $pods | nindent 2 }}
spec:
  maxUnavailable: {{ toJson $values.disruptionBudget.maxUnavailable }}
  {{- /* While the store is down no server is ready, and that should not hold up a node's drain. */}}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "tarn.selector" $pods | nindent 6 }}
{{- end }}
{{- end }}
