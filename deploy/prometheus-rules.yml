# Example alerting rules. List this file under `rule_files`, and scrape /metrics with a key that has the `metrics` scope.
# Every server gives the same figure for the whole registry, hence `max` where other rules would sum.
groups:
  - name: honam
    rules:
      - alert: HonamAlertOpen
        expr: max by (model, kind) (honam_open_alerts{kind!~"log|canary"}) > 0
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.model }} has an open {{ $labels.kind }} alert. See `honam alerts list`."

      - alert: HonamCanaryStoppedOrLogUnproved
        expr: max by (model, kind) (honam_open_alerts{kind=~"log|canary"}) > 0
        labels: {severity: page}
        annotations:
          summary: "There is an open {{ $labels.kind }} alert. See `honam alerts list`."

      # On a large log a check runs less often, so raise this if verifying takes over half an hour.
      - alert: HonamCheckStalled
        expr: time() - max by (check) (honam_check_completed_timestamp_seconds) > 86400
        labels: {severity: ticket}
        annotations:
          summary: "The {{ $labels.check }} check has not run through for a day. The servers' logs say why."

      - alert: HonamWebhookFailing
        expr: max(honam_webhook_retrying) > 0
        for: 30m
        labels: {severity: ticket}
        annotations:
          summary: The webhook is not taking messages. Each is given up after three days.

      - alert: HonamCanaryCannotTakeRows
        expr: >-
          sum by (model) (rate(honam_rollout_rows_total{kind="kept"}[15m]))
          > 0.1 * sum by (model) (rate(honam_rollout_rows_total{kind=~"kept|challenger"}[15m]))
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: "Over a tenth of the rows for the canary of {{ $labels.model }} stay with the champion."
