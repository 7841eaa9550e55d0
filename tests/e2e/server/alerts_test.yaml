# For `promtool test rules`. The job `well` has what is just short of each alert, and must raise none.
rule_files: [../../../examples/alerts.yaml]
evaluation_interval: 1m

tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="tarn", instance="a"}', values: 0x60}
      - {series: 'up{job="tarn", instance="restarted"}', values: 1x58 0 0}
      - {series: 'up{job="well"}', values: 0x60}
      - {series: 'tarn_ready{job="tarn", instance="b"}', values: 0x60}
      - {series: 'tarn_ready{job="well"}', values: 1x58 0 0}
      - {series: 'tarn_store_errors_total{job="tarn", kind="full"}', values: 0x58 1 1}
      - {series: 'tarn_store_errors_total{job="well", kind="full"}', values: 3x60}
      - {series: 'tarn_store_errors_total{job="well", kind="unavailable"}', values: 0+1x60}
      - {series: 'tarn_calls_total{job="tarn", code="OK"}', values: 0+100x60}
      - {series: 'tarn_calls_total{job="tarn", code="INTERNAL"}', values: 0+2x60}
      - {series: 'tarn_calls_total{job="well", code="NOT_FOUND"}', values: 0+200x60}
      - {series: 'tarn_calls_total{job="well", code="INTERNAL"}', values: 0+1x60}
      - {series: 'tarn_http_requests_total{job="tarn", face="iceberg", status="200"}', values: 0+90x60}
      - {series: 'tarn_http_requests_total{job="tarn", face="iceberg", status="502"}', values: 0+10x60}
      - {series: 'tarn_http_requests_total{job="well", face="unity", status="404"}', values: 0+99x60}
      - {series: 'tarn_http_requests_total{job="well", face="unity", status="500"}', values: 0+1x60}
      - {series: 'tarn_call_seconds_bucket{job="tarn", method="SearchAssets", le="1"}', values: 0+90x60}
      - {series: 'tarn_call_seconds_bucket{job="tarn", method="SearchAssets", le="2.5"}', values: 0+100x60}
      - {series: 'tarn_call_seconds_bucket{job="tarn", method="SearchAssets", le="+Inf"}', values: 0+100x60}
      - {series: 'tarn_call_seconds_bucket{job="well", method="SearchAssets", le="1"}', values: 0+97x60}
      - {series: 'tarn_call_seconds_bucket{job="well", method="SearchAssets", le="2.5"}', values: 0+100x60}
      - {series: 'tarn_call_seconds_bucket{job="well", method="SearchAssets", le="+Inf"}', values: 0+100x60}
      - {series: 'tarn_shed_total{job="tarn", instance="b", limit="calls"}', values: 0+1x60}
      - {series: 'tarn_shed_total{job="well", limit="calls"}', values: 0x57 500x2}
      - {series: 'process_open_fds{job="tarn", instance="b"}', values: 800x60}
      - {series: 'process_max_fds{job="tarn", instance="b"}', values: 1024x60}
      - {series: 'process_open_fds{job="tarn", instance="restarted"}', values: 600x60}
      - {series: 'process_max_fds{job="tarn", instance="restarted"}', values: 1024x60}
      - {series: 'tarn_source_calls_total{job="tarn", provider="hive", outcome="ok"}', values: 0+7x60}
      - {series: 'tarn_source_calls_total{job="tarn", provider="hive", outcome="timed_out"}', values: 0+3x60}
      - {series: 'tarn_source_calls_total{job="well", provider="hive", outcome="not_found"}', values: 0+9x60}
      - {series: 'tarn_source_calls_total{job="well", provider="hive", outcome="failed"}', values: 0+1x60}
      - {series: 'tarn_runs_total{job="tarn", kind="ingestion", state="partial"}', values: 0x30 1x29}
      - {series: 'tarn_runs_total{job="well", kind="flow", state="cancelled"}', values: 0+1x60}
      - {series: 'tarn_active_runs{job="tarn", state="queued"}', values: 1x60}
      - {series: 'tarn_active_runs{job="well", state="queued"}', values: 0x57 4x2}
      - {series: 'tarn_active_runs{job="well", state="running"}', values: 4x60}
      - {series: 'tarn_held_removals{job="tarn", instance="b"}', values: 12x60}
      - {series: 'tarn_held_removals{job="tarn", instance="restarted"}', values: 12x60}
      - {series: 'tarn_held_removals{job="well"}', values: 0x40 12x19}
      - {series: 'tarn_webhook_deliveries_total{job="tarn", outcome="failed"}', values: 0 1x14 2x14 3x14 4x14}
      - {series: 'tarn_webhook_deliveries_total{job="well", outcome="failed"}', values: 0x45 3x14}
    promql_expr_test:
      - expr: count without (alertstate) (ALERTS{alertstate="firing"})
        eval_time: 60m
        exp_samples:
          - {value: 1, labels: '{alertname="TarnDown", severity="critical", job="tarn", instance="a"}'}
          - {value: 1, labels: '{alertname="TarnNotReady", severity="critical", job="tarn", instance="b"}'}
          - {value: 1, labels: '{alertname="TarnStoreFull", severity="critical", job="tarn", kind="full"}'}
          - {value: 1, labels: '{alertname="TarnCallsFailing", severity="critical", job="tarn"}'}
          - {value: 1, labels: '{alertname="TarnFaceFailing", severity="warning", job="tarn", face="iceberg"}'}
          - {value: 1, labels: '{alertname="TarnSearchSlow", severity="warning", job="tarn"}'}
          - {value: 1, labels: '{alertname="TarnSheddingLoad", severity="warning", job="tarn", instance="b", limit="calls"}'}
          - {value: 1, labels: '{alertname="TarnDescriptorsLow", severity="warning", job="tarn", instance="b"}'}
          - {value: 1, labels: '{alertname="TarnSourceFailing", severity="warning", job="tarn", provider="hive"}'}
          - {value: 1, labels: '{alertname="TarnRunsFailing", severity="warning", job="tarn", kind="ingestion"}'}
          - {value: 1, labels: '{alertname="TarnRunsNotStarting", severity="warning", job="tarn"}'}
          - {value: 1, labels: '{alertname="TarnRemovalsHeld", severity="warning", job="tarn"}'}
          - {value: 1, labels: '{alertname="TarnWebhooksFailing", severity="warning", job="tarn"}'}

  # One success in the first hour, and then a restart. A server that never ran an ingestion raises nothing.
  - interval: 1h
    input_series:
      - {series: 'tarn_last_success_timestamp_seconds{job="tarn", kind="ingestion"}', values: 0 3600 0x27}
      - {series: 'tarn_last_success_timestamp_seconds{job="well", kind="ingestion"}', values: 0x29}
    alert_rule_test:
      - {alertname: TarnIndexStale, eval_time: 26h, exp_alerts: []}
      - alertname: TarnIndexStale
        eval_time: 28h
        exp_alerts:
          - exp_labels: {severity: warning, job: tarn}
            exp_annotations: {summary: No ingestion has succeeded for over a day.}
