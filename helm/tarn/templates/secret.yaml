{{- $saved := dig "data" (dict) (lookup "v1" "Secret" .Release.Namespace (include "tarn.fullname" .)) }}
{{- $data := dict }}
{{- with .Values.adminToken }}
{{- if not .existingSecret }}
{{- $_ := set $data .key (coalesce (b64enc .value) (get $saved .key) (randAlphaNum 48 | b64enc)) }}
{{- end }}
{{- end }}
{{- with .Values.workers.token }}
{{- if and $.Values.workers.enabled (not .existingSecret) }}
{{- $_ := set $data .key (get $saved .key | default (randAlphaNum 48 | b64enc)) }}
{{- end }}
{{- end }}
{{- with .Values.postgres }}
{{- if .url }}
{{- $_ := set $data .key (b64enc .url) }}
{{- end }}
{{- end }}
{{- if $data -}}
apiVersion: v1
kind: Secret
metadata:
  {{- include "tarn.metadata" (dict "root" . "component" "server") | nindent 2 }}
data:
  {{- toYaml $data | nindent 2 }}
{{- end }}
