{{- $server := dict "root" . "component" "server" }}
{{- $isPlain := empty .Values.server.tls.existingSecret }}
{{- $annotations := deepCopy .Values.service.annotations }}
{{- if .Values.ingress.enabled }}
{{- $annotations = merge $annotations (dict "traefik.ingress.kubernetes.io/service.serversscheme" ($isPlain | ternary "h2c" "https")) }}
{{- end -}}
apiVersion: v1
kind: Service
metadata:
  {{- include "tarn.metadata" $server | nindent 2 }}
  {{- with $annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  selector:
    {{- include "tarn.selector" $server | nindent 4 }}
  ports:
    - name: api
      port: {{ int .Values.service.port }}
      targetPort: api
      appProtocol: {{ $isPlain | ternary "kubernetes.io/h2c" "https" }}
