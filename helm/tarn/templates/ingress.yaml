{{- if .Values.ingress.enabled }}
{{- $ingress := .Values.ingress }}
{{- /* gRPC and JSON share their paths, so everything goes to the server over HTTP/2. Streams may be
quiet for hours, and an upload is one body of any size. */}}
{{- $nginx := dict
  "nginx.ingress.kubernetes.io/backend-protocol" (empty .Values.server.tls.existingSecret | ternary "GRPC" "GRPCS")
  "nginx.ingress.kubernetes.io/proxy-body-size" "0"
  "nginx.ingress.kubernetes.io/proxy-buffer-size" "64k"
  "nginx.ingress.kubernetes.io/proxy-read-timeout" "86400"
  "nginx.ingress.kubernetes.io/proxy-send-timeout" "86400" -}}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "tarn.metadata" (dict "root" . "component" "server") | nindent 2 }}
  annotations:
    {{- mergeOverwrite $nginx $ingress.annotations | toYaml | nindent 4 }}
spec:
  {{- with $ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- if $ingress.tls.enabled }}
  tls:
    - hosts: [{{ quote $ingress.host }}]
      {{- with $ingress.tls.secretName }}
      secretName: {{ quote . }}
      {{- end }}
  {{- end }}
  rules:
    - host: {{ quote $ingress.host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: {{ include "tarn.fullname" . }}
                port: {name: api}
{{- end }}
