{{- define "tarn.peer" -}}
- podSelector:
    matchLabels:
      {{- include "tarn.selector" . | nindent 6 }}
{{- end }}

{{/* Takes `root`, and the operator's `rules`. */}}
{{- define "tarn.egress" -}}
- ports:
    - {port: 53, protocol: UDP}
    - {port: 53, protocol: TCP}
{{- if .rules }}
{{ toYaml .rules }}
{{- else if .root.Values.allowAmbientCredentials }}
- {}
{{- else }}
- to:
    {{- /* Some network plugins match no pod by its address. */}}
    - namespaceSelector: {}
    - ipBlock: {cidr: 0.0.0.0/0, except: [169.254.0.0/16]}
    - ipBlock: {cidr: "::/0", except: ["fe80::/10", "fd00:ec2::/32"]}
{{- end }}
{{- end }}

{{- if .Values.networkPolicy.enabled }}
{{- $policy := .Values.networkPolicy }}
{{- $server := dict "root" . "component" "server" }}
{{- $worker := dict "root" . "component" "worker" -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "tarn.metadata" $server | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "tarn.selector" $server | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: 8090}]
      {{- with $policy.from }}
      from:
        {{- toYaml . | nindent 8 }}
        {{- /* Taps' scripts send their queries to the Service, from wherever they run. */}}
        {{- include "tarn.peer" ($.Values.workers.enabled | ternary $worker $server) | nindent 8 }}
      {{- end }}
    {{- if .Values.metrics.enabled }}
    - ports: [{port: 9090}]
      {{- with $policy.metricsFrom }}
      from:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    {{- end }}
  egress:
    - ports: [{port: {{ .Values.workers.enabled | ternary 8091 8090 }}}]
      to:
        {{- include "tarn.peer" (.Values.workers.enabled | ternary $worker $server) | nindent 8 }}
    {{- include "tarn.egress" (dict "root" . "rules" $policy.serverEgress) | nindent 4 }}
{{- if .Values.workers.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "tarn.metadata" $worker | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "tarn.selector" $worker | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: 8091}]
      from:
        {{- include "tarn.peer" $server | nindent 8 }}
  egress:
    - ports: [{port: 8090}]
      to:
        {{- include "tarn.peer" $server | nindent 8 }}
    {{- include "tarn.egress" (dict "root" . "rules" $policy.workerEgress) | nindent 4 }}
{{- end }}
{{- end }}
