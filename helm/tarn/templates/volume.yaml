{{- with .Values.persistence }}
{{- if and .enabled (not .existingClaim) (not (include "tarn.onPostgres" $)) -}}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  {{- include "tarn.metadata" (dict "root" $ "component" "server") | nindent 2 }}
  annotations:
    helm.sh/resource-policy: keep
spec:
  accessModes: [{{ .accessMode }}]
  {{- with .storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests:
      storage: {{ quote .size }}
{{- end }}
{{- end }}
