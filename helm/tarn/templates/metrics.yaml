{{- $metrics := dict "root" . "component" "metrics" }}
{{- if .Values.metrics.enabled -}}
# Apart from the main Service, so that a load balancer never offers what needs no token.
apiVersion: v1
kind: Service
metadata:
  {{- include "tarn.metadata" $metrics | nindent 2 }}
spec:
  selector:
    {{- include "tarn.selector" (dict "root" . "component" "server") | nindent 4 }}
  ports:
    - {name: metrics, port: 9090, targetPort: metrics}
{{- end }}
{{- with .Values.metrics.serviceMonitor }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- merge (include "tarn.metadata" $metrics | fromYaml) (dict "labels" .labels) | toYaml | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "tarn.selector" $metrics | nindent 6 }}
  endpoints:
    - port: metrics
      path: /metrics
      interval: {{ quote .interval }}
{{- end }}
{{- end }}
