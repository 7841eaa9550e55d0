{{- if not .Values.masterKey.existingSecret }}
{{- $name := print (include "tarn.fullname" .) "-master-key" }}
{{- $key := dig "data" .Values.masterKey.key "" (lookup "v1" "Secret" .Release.Namespace $name) }}
{{- if and .Release.IsUpgrade (not $key) }}
{{- fail (printf "an upgrade never makes a master key, and the Secret %s has none under %s: restore it, or set masterKey.existingSecret. A dry run needs --dry-run=server to see it" $name .Values.masterKey.key) }}
{{- end -}}
apiVersion: v1
kind: Secret
metadata:
  {{- include "tarn.metadata" (dict "root" . "component" "server" "suffix" "master-key") | nindent 2 }}
  annotations:
    helm.sh/resource-policy: keep
# `helm template` cannot see the key in use and makes another. This has the cluster refuse that one.
immutable: true
data:
  {{ quote .Values.masterKey.key }}: {{ $key | default (randBytes 32 | b64enc) | quote }}
{{- end }}
