{{- $server := dict "root" . "component" "server" "values" .Values.server }}
{{- $name := include "tarn.fullname" . }}
{{- $onPostgres := include "tarn.onPostgres" . }}
{{- $workers := .Values.workers }}
{{- $trustsWorkerCa := and $workers.enabled $workers.tls.existingSecret $workers.tls.caKey }}
{{- $scheme := empty .Values.server.tls.existingSecret | ternary "HTTP" "HTTPS" -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "tarn.metadata" $server | nindent 2 }}
spec:
  {{- include "tarn.replicas" $server | nindent 2 }}
  strategy:
    {{- if $onPostgres }}
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
    {{- else }}
    {{- /* Two servers must never share one SQLite file. */}}
    type: Recreate
    {{- end }}
  template:
    metadata:
      labels:
        {{- include "tarn.podLabels" $server | nindent 8 }}
      annotations:
        {{- $given := list .Values.postgres.url .Values.adminToken.value | toJson | sha256sum }}
        {{- merge (dict "checksum/given-secrets" $given) .Values.server.podAnnotations | toYaml | nindent 8 }}
    spec:
      {{- include "tarn.pod" $server | nindent 6 }}
      containers:
        - name: tarn
          {{- include "tarn.container" $server | nindent 10 }}
          {{- if $onPostgres }}
          {{- include "tarn.drain" . | nindent 10 }}
          {{- end }}
          args:
            - tarn
            - serve
            - --listen=0.0.0.0:8090
            {{- if not $onPostgres }}
            - --data-dir=/var/lib/tarn
            {{- end }}
            {{- if .Values.metrics.enabled }}
            - --metrics-listen=0.0.0.0:9090
            {{- end }}
            {{- range .Values.sharedFolders }}
            - {{ print "--allow-path=" .path | quote }}
            {{- end }}
            {{- if .Values.allowAmbientCredentials }}
            - --allow-ambient-credentials
            {{- end }}
            {{- with .Values.oidc }}
            {{- if .issuer }}
            - {{ print "--oidc-issuer=" .issuer | quote }}
            - {{ print "--oidc-audience=" .audience | quote }}
            - {{ print "--oidc-user-claim=" .userClaim | quote }}
            - {{ print "--oidc-groups-claim=" .groupsClaim | quote }}
            {{- end }}
            {{- end }}
            {{- if $workers.enabled }}
            - --worker-url=http{{ if $workers.tls.existingSecret }}s{{ end }}://{{ $name }}-worker.{{ .Release.Namespace }}.svc:8091
            {{- end }}
            {{- if $trustsWorkerCa }}
            - --worker-ca-cert=/run/tarn/worker/ca.crt
            {{- end }}
            {{- if or .Values.server.advertiseUrl $workers.enabled .Values.server.tls.existingSecret }}
            - {{ print "--advertise-url=" (.Values.server.advertiseUrl | default (include "tarn.serviceUrl" .)) | quote }}
            {{- end }}
            {{- include "tarn.flags" $server | nindent 12 }}
          env:
            {{- include "tarn.secretVariable" (list "TARN_MASTER_KEY" .Values.masterKey (print $name "-master-key")) | nindent 12 }}
            {{- if .Values.masterKey.previous.existingSecret }}
            {{- include "tarn.secretVariable" (list "TARN_PREVIOUS_MASTER_KEY" .Values.masterKey.previous "") | nindent 12 }}
            {{- end }}
            {{- include "tarn.secretVariable" (list "TARN_ADMIN_TOKEN" .Values.adminToken $name) | nindent 12 }}
            {{- if $onPostgres }}
            {{- include "tarn.secretVariable" (list "TARN_DATABASE_URL" .Values.postgres $name) | nindent 12 }}
            {{- end }}
            {{- if $workers.enabled }}
            {{- include "tarn.secretVariable" (list "TARN_WORKER_TOKEN" $workers.token $name) | nindent 12 }}
            {{- end }}
            {{- with .Values.server.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - {name: api, containerPort: 8090}
            {{- if .Values.metrics.enabled }}
            - {name: metrics, containerPort: 9090}
            {{- end }}
          {{- /* Ten minutes, for upgrading the store or encrypting it again. */}}
          startupProbe:
            httpGet: {path: /healthz, port: api, scheme: {{ $scheme }}}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 300
          {{- /* It leaves the store out, since a restart would not bring that back. */}}
          livenessProbe:
            httpGet: {path: /healthz, port: api, scheme: {{ $scheme }}}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: api, scheme: {{ $scheme }}}
            periodSeconds: 5
            timeoutSeconds: 3
          volumeMounts:
            {{- if not $onPostgres }}
            - {name: data, mountPath: /var/lib/tarn}
            {{- end }}
            {{- if .Values.postgres.ca.existingSecret }}
            - {name: postgres-ca, mountPath: /run/tarn/postgres, readOnly: true}
            {{- end }}
            {{- if $trustsWorkerCa }}
            - {name: worker-ca, mountPath: /run/tarn/worker, readOnly: true}
            {{- end }}
            {{- include "tarn.volumeMounts" $server | nindent 12 }}
      volumes:
        {{- if not $onPostgres }}
        - name: data
          {{- if .Values.persistence.enabled }}
          persistentVolumeClaim:
            claimName: {{ .Values.persistence.existingClaim | default $name | quote }}
          {{- else }}
          emptyDir: {}
          {{- end }}
        {{- end }}
        {{- if .Values.postgres.ca.existingSecret }}
        - name: postgres-ca
          secret:
            secretName: {{ quote .Values.postgres.ca.existingSecret }}
            items:
              - {key: {{ quote .Values.postgres.ca.key }}, path: ca.crt}
        {{- end }}
        {{- if $trustsWorkerCa }}
        - name: worker-ca
          secret:
            secretName: {{ quote $workers.tls.existingSecret }}
            items:
              - {key: {{ quote $workers.tls.caKey }}, path: ca.crt}
        {{- end }}
        {{- include "tarn.volumes" $server | nindent 8 }}
