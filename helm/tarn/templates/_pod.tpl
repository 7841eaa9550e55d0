{{/*
What the pods of servers and workers share. Each takes `root`, `component`, and `values`, which is
.Values.server or .Values.workers.
*/}}

{{- define "tarn.replicas" -}}
{{- if not .values.autoscaling.enabled -}}
replicas: {{ int .values.replicas }}
{{ end -}}
selector:
  matchLabels:
    {{- include "tarn.selector" . | nindent 4 }}
{{- end }}

{{- define "tarn.podLabels" -}}
{{ merge (include "tarn.labels" . | fromYaml) .values.podLabels | toYaml }}
{{- end }}

{{- define "tarn.pod" -}}
serviceAccountName: {{ include "tarn.serviceAccount" .root | quote }}
automountServiceAccountToken: false
{{- /* A Service's links are variables such as TARN_PORT, and Tarn reads its flags from TARN_*. */}}
enableServiceLinks: false
{{- /* The sleep before stopping, and then a worker's 27 seconds. */}}
terminationGracePeriodSeconds: 40
securityContext:
  {{- toYaml .root.Values.podSecurityContext | nindent 2 }}
{{- with .root.Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- range $key := list "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
{{- with get $.values $key }}
{{ dict $key . | toYaml }}
{{- end }}
{{- end }}
topologySpreadConstraints:
  {{- with .values.topologySpreadConstraints }}
  {{- toYaml . | nindent 2 }}
  {{- else }}
  - maxSkew: 1
    topologyKey: kubernetes.io/hostname
    whenUnsatisfiable: ScheduleAnyway
    labelSelector:
      matchLabels:
        {{- include "tarn.selector" . | nindent 8 }}
  {{- end }}
{{- end }}

{{- define "tarn.container" -}}
{{- with .root.Values.image -}}
{{- $tag := .tag | default $.root.Chart.AppVersion | toString -}}
image: {{ print .repository (empty .digest | ternary (print ":" $tag) (print "@" .digest)) | quote }}
imagePullPolicy: {{ .pullPolicy }}
{{- end }}
securityContext:
  {{- toYaml .root.Values.securityContext | nindent 2 }}
resources:
  {{- toYaml .values.resources | nindent 2 }}
{{- end }}

{{/* Tarn closes its port on SIGTERM, so the Service must first have stopped sending to it. */}}
{{- define "tarn.drain" -}}
lifecycle:
  preStop:
    sleep:
      seconds: 5
{{- end }}

{{- define "tarn.flags" -}}
- {{ print "--log=" .root.Values.log.filter | quote }}
- --log-format={{ .root.Values.log.format }}
{{- if .values.tls.existingSecret }}
- --tls-cert=/run/tarn/tls/tls.crt
- --tls-key=/run/tarn/tls/tls.key
{{- end }}
{{- range $flag, $given := .values.flags }}
{{- range $value := kindIs "slice" $given | ternary $given (list $given) }}
{{- if kindIs "string" $value }}
- {{ printf "--%s=%s" $flag $value | quote }}
{{- else if kindIs "bool" $value }}
{{- if $value }}
- --{{ $flag }}
{{- end }}
{{- else }}
{{- /* Printed as it is, a million would read 1e+06. */}}
- --{{ $flag }}={{ toJson $value }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}

{{- define "tarn.volumeMounts" -}}
- {name: scratch, mountPath: /tmp}
- {name: home, mountPath: /home/tarn}
{{- if .values.tls.existingSecret }}
- {name: tls, mountPath: /run/tarn/tls, readOnly: true}
{{- end }}
{{- range $index, $folder := .root.Values.sharedFolders }}
- name: shared-{{ $index }}
  mountPath: {{ quote $folder.path }}
  readOnly: {{ $folder.readOnly | default false }}
{{- end }}
{{- with .values.volumeMounts }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{- define "tarn.volumes" -}}
- name: scratch
  emptyDir: { {{- with .values.scratchSize }}sizeLimit: {{ quote . }}{{ end -}} }
- name: home
  emptyDir: {}
{{- with .values.tls.existingSecret }}
- name: tls
  secret:
    secretName: {{ quote . }}
    items:
      - {key: tls.crt, path: tls.crt}
      - {key: tls.key, path: tls.key}
{{- end }}
{{- range $index, $folder := .root.Values.sharedFolders }}
- name: shared-{{ $index }}
  persistentVolumeClaim:
    claimName: {{ quote $folder.existingClaim }}
{{- end }}
{{- with .values.volumes }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{/* Takes a list: the variable, the values that may name an existing Secret, and the chart's own Secret. */}}
{{- define "tarn.secretVariable" -}}
{{- $source := index . 1 -}}
- name: {{ first . }}
  valueFrom:
    secretKeyRef:
      name: {{ $source.existingSecret | default (last .) | quote }}
      key: {{ quote $source.key }}
{{- end }}
