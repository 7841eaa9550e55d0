{{- /* Renders nothing. It refuses values that contradict each other, and names them all at once. */}}
{{- $v := .Values }}
{{- $onPostgres := include "tarn.onPostgres" . }}
{{- $onSqlite := not $onPostgres }}
{{- $usePostgres := "set postgres.url or postgres.existingSecret" }}
{{- $ownKeys := list }}
{{- if not $v.adminToken.existingSecret }}{{ $ownKeys = append $ownKeys $v.adminToken.key }}{{ end }}
{{- if and $v.workers.enabled (not $v.workers.token.existingSecret) }}{{ $ownKeys = append $ownKeys $v.workers.token.key }}{{ end }}
{{- if $v.postgres.url }}{{ $ownKeys = append $ownKeys $v.postgres.key }}{{ end }}

{{- /* Each message is followed by whether it applies. */}}
{{- $problems := dict
  (print "SQLite allows one server, so for server.replicas above 1, " $usePostgres)
    (and $onSqlite (gt (int $v.server.replicas) 1))
  (print "SQLite allows one server, so for server.autoscaling, " $usePostgres)
    (and $onSqlite $v.server.autoscaling.enabled)
  (print "a pool cannot reach the tables on the SQLite server's volume, so for workers.enabled, " $usePostgres)
    (and $onSqlite $v.workers.enabled)
  (print "postgres.ca has no use on SQLite: " $usePostgres)
    (and $onSqlite $v.postgres.ca.existingSecret)
  "set postgres.url or postgres.existingSecret, not both"
    (and $v.postgres.url $v.postgres.existingSecret)
  "set adminToken.value or adminToken.existingSecret, not both"
    (and $v.adminToken.value $v.adminToken.existingSecret)
  "adminToken.key, workers.token.key and postgres.key share the chart's Secret, so they must differ"
    (ne (len $ownKeys) (len (uniq $ownKeys)))
  "a server on PostgreSQL has no volume: move persistence.existingClaim to sharedFolders"
    (and $onPostgres $v.persistence.existingClaim)
  "persistence.existingClaim needs persistence.enabled"
    (and $v.persistence.existingClaim (not $v.persistence.enabled))
  "masterKey.previous needs the new key in masterKey.existingSecret"
    (and $v.masterKey.previous.existingSecret (not $v.masterKey.existingSecret))
  "set both oidc.issuer and oidc.audience, or neither"
    (ne (empty $v.oidc.issuer) (empty $v.oidc.audience))
  "ingress.enabled needs ingress.host"
    (and $v.ingress.enabled (not $v.ingress.host))
  "ingress.tls.secretName needs ingress.tls.enabled"
    (and $v.ingress.tls.secretName (not $v.ingress.tls.enabled))
  "metrics.serviceMonitor needs metrics.enabled"
    (and $v.metrics.serviceMonitor.enabled (not $v.metrics.enabled))
  "workers.autoscaling needs workers.enabled"
    (and $v.workers.autoscaling.enabled (not $v.workers.enabled))
  "workers.flags needs workers.enabled: the server's own worker takes them from server.flags"
    (and $v.workers.flags (not $v.workers.enabled))
  "server.flags.no-worker cannot go with workers.enabled"
    (and $v.workers.enabled (get $v.server.flags "no-worker"))
  "serviceAccount.annotations needs serviceAccount.create"
    (and $v.serviceAccount.annotations (not $v.serviceAccount.create))
}}

{{- /* The flags that the chart sets, and the values that decide them. */}}
{{- $decidedBy := dict
  "listen" "service.port" "data-dir" "persistence" "database-url" "postgres" "metrics-listen" "metrics"
  "master-key" "masterKey" "previous-master-key" "masterKey.previous" "admin-token" "adminToken" "no-auth" "adminToken"
  "oidc-issuer" "oidc" "oidc-audience" "oidc" "oidc-user-claim" "oidc" "oidc-groups-claim" "oidc"
  "tls-cert" "tls.existingSecret" "tls-key" "tls.existingSecret" "log" "log.filter" "log-format" "log.format"
  "allow-ambient-credentials" "allowAmbientCredentials" "advertise-url" "server.advertiseUrl"
}}
{{- if $v.workers.enabled }}
{{- $_ := merge $decidedBy (dict "worker-url" "workers" "worker-token" "workers.token" "token" "workers.token" "worker-ca-cert" "workers.tls") }}
{{- range list "max-jobs" "scratch-dir" "python" "cache-dir" "protect-path" "allow-unconfined-scripts" "script-memory-mib" "script-output-mib" }}
{{- $_ := set $problems (printf "server.flags.%s does not reach a pool: move it to workers.flags" .) (hasKey $v.server.flags .) }}
{{- end }}
{{- end }}

{{- range $part := list "server" "workers" }}
{{- $values := get $v $part }}
{{- range $flag, $value := $decidedBy }}
{{- $_ := set $problems (printf "%s.flags.%s is the chart's to decide: use %s" $part $flag $value) (hasKey $values.flags $flag) }}
{{- range $values.env }}
{{- if eq .name (print "TARN_" $flag | replace "-" "_" | upper) }}
{{- $_ := set $problems (printf "%s in %s.env is the chart's to decide: use %s" .name $part $value) true }}
{{- end }}
{{- end }}
{{- end }}
{{- with $values.autoscaling }}
{{- $_ := set $problems (print $part ".autoscaling.minReplicas is above maxReplicas") (and .enabled (gt (int .minReplicas) (int .maxReplicas))) }}
{{- $_ := set $problems (printf "%s.autoscaling needs %s.resources.requests.cpu" $part $part) (and .enabled (not (dig "resources" "requests" "cpu" "" $values))) }}
{{- end }}
{{- end }}

{{- $found := list }}
{{- range $message, $applies := $problems }}
{{- if $applies }}{{ $found = append $found $message }}{{ end }}
{{- end }}
{{- if $found }}
{{- fail (print "these values do not fit together:\n- " (join "\n- " $found)) }}
{{- end }}
