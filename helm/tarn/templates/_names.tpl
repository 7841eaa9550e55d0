{{- define "tarn.name" -}}
{{ .Values.nameOverride | default .Chart.Name }}
{{- end }}

{{/* Short enough for the longest suffix to fit in 63 characters. */}}
{{- define "tarn.fullname" -}}
{{- $name := include "tarn.name" . -}}
{{- $usual := contains $name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name $name) -}}
{{ .Values.fullnameOverride | default $usual | trunc 52 | trimSuffix "-" }}
{{- end }}

{{/* These four take `root`, and `component`, which is server, worker or metrics. */}}
{{- define "tarn.componentName" -}}
{{ include "tarn.fullname" .root }}{{ if ne .component "server" }}-{{ .component }}{{ end }}
{{- end }}

{{- define "tarn.selector" -}}
app.kubernetes.io/name: {{ include "tarn.name" .root | quote }}
app.kubernetes.io/instance: {{ .root.Release.Name | quote }}
app.kubernetes.io/component: {{ .component }}
{{- end }}

{{- define "tarn.labels" -}}
{{ include "tarn.selector" . }}
app.kubernetes.io/version: {{ .root.Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .root.Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .root.Chart.Name .root.Chart.Version | replace "+" "_" }}
{{- end }}

{{/* Also takes an optional `suffix`, in place of the component's. */}}
{{- define "tarn.metadata" -}}
{{- if .suffix -}}
name: {{ include "tarn.fullname" .root }}-{{ .suffix }}
{{- else -}}
name: {{ include "tarn.componentName" . }}
{{- end }}
namespace: {{ .root.Release.Namespace | quote }}
labels:
  {{- include "tarn.labels" . | nindent 2 }}
{{- end }}

{{- define "tarn.serviceAccount" -}}
{{ .Values.serviceAccount.name | default (.Values.serviceAccount.create | ternary (include "tarn.fullname" .) "default") }}
{{- end }}

{{- define "tarn.serviceUrl" -}}
http{{ if .Values.server.tls.existingSecret }}s{{ end }}://{{ include "tarn.fullname" . }}.{{ .Release.Namespace }}.svc:{{ int .Values.service.port }}
{{- end }}

{{/* Not empty if the store is PostgreSQL. */}}
{{- define "tarn.onPostgres" -}}
{{ if or .Values.postgres.url .Values.postgres.existingSecret }}true{{ end }}
{{- end }}
