# promtool test rules deploy/alerts_test.yaml
rule_files: [alerts.yaml]
tests:
  # Ticks that keep up, and ticks that stop.
  - interval: 1m
    input_series:
      - {series: 'daybook_lag_seconds{dataset="fresh"}', values: 600+0x60}
      - {series: 'daybook_lag_seconds{dataset="stopped"}', values: 300+60x60}
      - {series: 'daybook_expected_lag_seconds{dataset="fresh",schedule="ticks"}', values: 300+0x60}
      - {series: 'daybook_expected_lag_seconds{dataset="stopped",schedule="ticks"}', values: 300+0x60}
      - {series: 'daybook_receipts_readable{dataset="fresh"}', values: 1+0x60}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 30m, exp_samples: []}
      - expr: count by (alertname, dataset) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="DaybookTicksLag",dataset="stopped"}', value: 1}

  # From 03:00: a daily run that takes 90 minutes, and one that never comes.
  - interval: 1m
    input_series:
      - {series: 'daybook_lag_seconds{dataset="slow"}', values: 97200+60x89 16200+60x90}
      - {series: 'daybook_lag_seconds{dataset="stopped"}', values: 97200+60x180}
      - {series: 'daybook_expected_lag_seconds{dataset="slow",schedule="days"}', values: 10800+60x180}
      - {series: 'daybook_expected_lag_seconds{dataset="stopped",schedule="days"}', values: 10800+60x180}
      - {series: 'daybook_receipts_readable{dataset="slow"}', values: 1+0x180}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 89m, exp_samples: []}
      - expr: count by (alertname, dataset) (ALERTS{alertstate="firing"})
        eval_time: 125m
        exp_samples:
          - {labels: '{alertname="DaybookDaysLag",dataset="stopped"}', value: 1}

  # Two workers report a silent stream. One failure passes and one lasts.
  - interval: 1m
    input_series:
      - {series: 'daybook_stream_silent{dataset="trail",stream="222/eu",instance="a"}', values: 1+0x30}
      - {series: 'daybook_stream_silent{dataset="trail",stream="222/eu",instance="b"}', values: 1+0x30}
      - {series: 'daybook_troubled_days{dataset="trail",state="mismatch"}', values: 0 1+0x29}
      - {series: 'daybook_troubled_days{dataset="trail",state="failed"}', values: 1+0x15 0+0x14}
      - {series: 'daybook_troubled_days{dataset="access",state="mismatch"}', values: 0+0x30}
      - {series: 'daybook_troubled_days{dataset="access",state="failed"}', values: 2+0x30}
      - {series: 'daybook_days_total{dataset="access",state="failed"}', values: 0 1+0x29}
      - {series: 'daybook_receipts_readable{dataset="trail"}', values: 1+0x30}
    promql_expr_test:
      - {expr: 'ALERTS{alertname="DaybookDayFailed",alertstate="firing"}', eval_time: 15m, exp_samples: []}
      - expr: count by (alertname, dataset, stream) (ALERTS{alertstate="firing"})
        eval_time: 25m
        exp_samples:
          - {labels: '{alertname="DaybookStreamSilent",dataset="trail",stream="222/eu"}', value: 1}
          - {labels: '{alertname="DaybookMismatch",dataset="trail"}', value: 1}
          - {labels: '{alertname="DaybookDayFailed",dataset="access"}', value: 1}
          - {labels: '{alertname="DaybookRunFailed",dataset="access"}', value: 1}

  # No worker.
  - interval: 1m
    alert_rule_test:
      - alertname: DaybookNoWorker
        eval_time: 11m
        exp_alerts:
          - {exp_labels: {severity: critical}, exp_annotations: {summary: No daybook worker reports.}}
