# Prometheus alerting rules for Tarn. They assume that its scrape job is named `tarn`.
# docs/monitoring.md describes the metrics. Fit the thresholds to your own load and schedules.
groups:
  - name: tarn-server
    rules:
      - alert: TarnDown
        expr: up{job="tarn"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer scrapes."

      - alert: TarnNotReady
        expr: tarn_ready == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is not ready. /readyz gives the reason, and the log the cause."

      - alert: TarnStoreFull
        expr: increase(tarn_store_errors_total{kind="full"}[5m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "The store's disk is full. Writes resume once space is freed."

      - alert: TarnCallsFailing
        # UNAVAILABLE is left to the alerts on readiness and on sources, which say whose fault it is.
        expr: |
          sum by (job) (rate(tarn_calls_total{code=~"INTERNAL|UNKNOWN"}[5m]))
            / sum by (job) (rate(tarn_calls_total[5m])) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Over 1% of calls fail inside the server. The log has the causes."

      - alert: TarnFaceFailing
        expr: |
          sum by (job, face) (rate(tarn_http_requests_total{status=~"5.."}[5m]))
            / sum by (job, face) (rate(tarn_http_requests_total[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Over 5% of requests to the {{ $labels.face }} face fail."

      - alert: TarnSearchSlow
        expr: |
          histogram_quantile(0.95,
            sum by (job, le) (rate(tarn_call_seconds_bucket{method="SearchAssets"}[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "One search in twenty takes over a second. Search asks only the store, so look there."

      - alert: TarnSheddingLoad
        expr: rate(tarn_shed_total[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps turning calls away at its {{ $labels.limit }} limit."

      - alert: TarnDescriptorsLow
        expr: process_open_fds{job="tarn"} / process_max_fds{job="tarn"} > 0.7
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} uses over 70% of its file descriptors."

  - name: tarn-sources-and-runs
    rules:
      - alert: TarnSourceFailing
        expr: |
          sum by (job, provider) (rate(tarn_source_calls_total{
              outcome=~"unavailable|timed_out|failed|unauthenticated|misconfigured"}[10m]))
            / sum by (job, provider) (rate(tarn_source_calls_total[10m])) > 0.2
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Over 20% of calls to {{ $labels.provider }} sources fail. See `tarn catalog list`."

      - alert: TarnRunsFailing
        expr: sum by (job, kind) (increase(tarn_runs_total{state=~"failed|partial"}[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: "A run of kind {{ $labels.kind }} failed or was partial in the last hour. See `tarn run list`."

      - alert: TarnIndexStale
        # The gauge is 0 after a restart, so the week's highest value is taken.
        expr: |
          time() - (max by (job) (
            max_over_time(tarn_last_success_timestamp_seconds{kind="ingestion"}[7d])) > 0) > 26 * 3600
        labels: {severity: warning}
        annotations:
          summary: "No ingestion has succeeded for over a day."

      - alert: TarnRunsNotStarting
        expr: max by (job) (tarn_active_runs{state="queued"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Runs are queued, and no server takes them up."

      - alert: TarnRemovalsHeld
        expr: max by (job) (tarn_held_removals) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Removals wait for approval. Restore the source's grants, or use `tarn run approve`."

      - alert: TarnWebhooksFailing
        # Tries are up to 15 minutes apart.
        expr: sum by (job) (increase(tarn_webhook_deliveries_total{outcome="failed"}[20m])) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "A webhook's endpoint keeps refusing changes. See `tarn webhook list`."
