# Prometheus alert rules for daybook's workers. Add this file to rule_files. See docs/operating.md.
# Every worker reports the same receipts, so each rule folds the workers into one series.
groups:
  - name: daybook
    rules:
      - alert: DaybookTicksLag
        expr: min by (dataset) (daybook_lag_seconds) > max by (dataset) (daybook_expected_lag_seconds{schedule="ticks"}) + 30 * 60
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.dataset }} is over 30 minutes behind its ticks. Check its source and `daybook schedule list`."

      # The lag exceeds the expected one from the start of a run to its end, so `for` is the time that a run may take.
      - alert: DaybookDaysLag
        expr: min by (dataset) (daybook_lag_seconds) > max by (dataset) (daybook_expected_lag_seconds{schedule="days"}) + 6 * 3600
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.dataset }} lacks logs of its last due day. Check its source and `daybook schedule list`."

      # Ticks keep the lag small even if no run closes their days.
      - alert: DaybookDailyRunOverdue
        expr: min by (dataset) (daybook_last_complete_day_age_seconds) > 36 * 3600
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.dataset }} has no complete day that ended in the last 36 hours."

      - alert: DaybookStreamSilent
        expr: max by (dataset, stream) (daybook_stream_silent) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.stream }} has stopped delivering to {{ $labels.dataset }}. Restore it, or list it under quiet."

      - alert: DaybookMismatch
        expr: max by (dataset) (daybook_troubled_days{state="mismatch"}) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.dataset }} differs from its source. Keep the raw logs, and see `daybook status`."

      # Longer than the 15 minutes for which a worker keeps its count, so that a failure which the next tick mends stays quiet.
      - alert: DaybookDayFailed
        expr: max by (dataset) (daybook_troubled_days{state="failed"}) > 0
        for: 20m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.dataset }} has a failed day. `daybook status` gives the cause."

      # A refused run leaves no mark in the receipts.
      - alert: DaybookRunFailed
        expr: sum by (dataset) (increase(daybook_days_total{state="failed"}[1h])) > 0
        labels: {severity: info}
        annotations:
          summary: "A run of {{ $labels.dataset }} failed or was refused in the last hour. The worker's log gives the cause."

      - alert: DaybookNoWorker
        expr: absent(daybook_receipts_readable)
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: No daybook worker reports.

      - alert: DaybookReceiptsUnreadable
        expr: max by (dataset) (daybook_receipts_readable) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "No worker can read the receipts of {{ $labels.dataset }}."

      - alert: DaybookThrottled
        expr: sum(increase(daybook_retries_total{cause="Throttled"}[15m])) > 0
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: AWS has throttled daybook for two hours.

      - alert: DaybookSpending
        expr: sum(increase(daybook_cost_dollars_total[1d])) > 20
        labels: {severity: warning}
        annotations:
          summary: daybook has spent over $20 in a day.

      - alert: DaybookWorkflowStuck
        expr: sum(increase(temporal_workflow_task_execution_failed_total[10m])) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: A workflow's task keeps failing. The worker's log gives the cause.
