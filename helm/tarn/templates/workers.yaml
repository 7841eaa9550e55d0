{{- if .Values.workers.enabled }}
{{- $worker := dict "root" . "component" "worker" "values" .Values.workers }}
{{- /* Kubernetes' gRPC probe cannot speak TLS. */}}
{{- $probe := empty .Values.workers.tls.existingSecret | ternary "grpc: {port: 8091}" "tcpSocket: {port: 8091}" -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "tarn.metadata" $worker | nindent 2 }}
spec:
  {{- include "tarn.replicas" $worker | nindent 2 }}
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}
  template:
    metadata:
      labels:
        {{- include "tarn.podLabels" $worker | nindent 8 }}
      {{- with .Values.workers.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      {{- include "tarn.pod" $worker | nindent 6 }}
      containers:
        - name: worker
          {{- include "tarn.container" $worker | nindent 10 }}
          {{- include "tarn.drain" . | nindent 10 }}
          args:
            - tarn-worker
            - --listen=0.0.0.0:8091
            {{- include "tarn.flags" $worker | nindent 12 }}
          env:
            {{- include "tarn.secretVariable" (list "TARN_WORKER_TOKEN" .Values.workers.token (include "tarn.fullname" .)) | nindent 12 }}
            {{- with .Values.workers.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - {name: grpc, containerPort: 8091}
          {{- /* Patient, since a restart would fail every job on a worker that is merely busy. */}}
          livenessProbe:
            {{ $probe }}
            periodSeconds: 15
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            {{ $probe }}
            periodSeconds: 5
            timeoutSeconds: 5
          volumeMounts:
            {{- include "tarn.volumeMounts" $worker | nindent 12 }}
      volumes:
        {{- include "tarn.volumes" $worker | nindent 8 }}
---
# Each job has a connection of its own, so one address spreads jobs over the pool.
apiVersion: v1
kind: Service
metadata:
  {{- include "tarn.metadata" $worker | nindent 2 }}
spec:
  selector:
    {{- include "tarn.selector" $worker | nindent 4 }}
  ports:
    - name: grpc
      port: 8091
      targetPort: grpc
      appProtocol: {{ empty .Values.workers.tls.existingSecret | ternary "kubernetes.io/h2c" "https" }}
{{- end }}
