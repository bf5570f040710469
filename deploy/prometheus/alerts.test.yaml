# promtool test rules deploy/prometheus/alerts.test.yaml
#
# Each case lists every alert that has fired so far, so any other alert fails it.
---
rule_files: [alerts.yaml]
evaluation_interval: 30s

tests:
  - name: a healthy server on the file store, with its lease of 5 s
    interval: 1m
    input_series:
      - &up {series: 'up{job="nivid", instance="a"}', values: 1x60}
      - &ready {series: 'nivid_ready{job="nivid", instance="a"}', values: 1x60}
      - {series: 'nivid_can_issue{generator="g"}', values: 1x60}
      - {series: 'nivid_store_failing{generator="g"}', values: 0x60}
      - {series: 'nivid_reserved_for_seconds{generator="g"}', values: 5 4 4.5x58}
      - {series: 'nivid_exhausted_in_seconds{generator="g"}', values: 1700000000-60x60}
      - {series: 'nivid_ids_issued_total{generator="g"}', values: 0+9000000x60}
      - {series: 'nivid_node_id{generator="g"}', values: 44x60}
      - {series: 'nivid_store_paused{generator="g"}', values: 0x60}
      - {series: 'nivid_store_moved{generator="g"}', values: 0x60}
      - {series: 'nivid_order_breaks_total{generator="g"}', values: 0x60}
    promql_expr_test: &silent
      - expr: &fired group by (alertname) (max_over_time(ALERTS{alertstate="firing"}[2h]))
        eval_time: 1h
        exp_samples: []

  - name: a healthy server on a network store, with the mishaps of an ordinary hour
    interval: 1m
    input_series:
      - *up
      - *ready
      # Another server restarts, the store fails over, and a client sends bad input.
      - {series: 'up{job="nivid", instance="b"}', values: 1x9 0 0 1x48}
      - {series: 'nivid_can_issue{generator="g"}', values: 1x60}
      - {series: 'nivid_store_failing{generator="g"}', values: 0x19 1 0x39}
      - {series: 'nivid_reserved_for_seconds{generator="g"}', values: 540x19 450 600x39}
      - {series: 'nivid_clock_steps_total{generator="g"}', values: 0x9 1x9 2x40}
      - {series: 'nivid_node_changes_total{generator="g"}', values: 0x9 1x50}
      - {series: 'nivid_errors_total{generator="g", code="invalid-input"}', values: 0+50x60}
      - {series: 'nivid_errors_total{generator="g", code="store-unavailable"}', values: 1x9 7x50}
      - {series: 'nivid_refusals_total{code="unauthenticated"}', values: 0+50x60}
      - {series: 'up{job="other", instance="c"}', values: 0x60}
    promql_expr_test: *silent

  - name: one failed renewal on the file store
    interval: 30s
    input_series:
      - {series: 'nivid_ready{job="nivid"}', values: 1x120}
      - {series: 'nivid_can_issue{generator="g"}', values: 1x120}
      - {series: 'nivid_store_failing{generator="g"}', values: 0x9 1 0x109}
      - {series: 'nivid_reserved_for_seconds{generator="g"}', values: 4.5x9 2 4.5x109}
    promql_expr_test: *silent

  - name: a serial whose last block was fetched in a burst, and a counter that is idle
    interval: 1m
    input_series:
      - *ready
      - {series: 'nivid_ids_issued_total{generator="s"}', values: 0x4 100000+60x55}
      - {series: 'nivid_remaining_ids{generator="s"}', values: 99900000x60}
      - {series: 'nivid_reserved_for_seconds{generator="s"}', values: 0.16x60}
      - {series: 'nivid_exhausted_in_seconds{generator="s"}', values: 999x60}
      - {series: 'nivid_ids_issued_total{generator="c"}', values: 200x60}
      - {series: 'nivid_remaining_ids{generator="c"}', values: 9000x60}
      - {series: 'nivid_reserved_for_seconds{generator="c"}', values: 9x60}
      - {series: 'nivid_exhausted_in_seconds{generator="c"}', values: 90x60}
    promql_expr_test: *silent

  - name: a network store goes down, with a lease of 10 min
    interval: 1m
    input_series:
      - *ready
      - {series: 'nivid_store_failing{instance="a", generator="g"}', values: 0 0 1x20}
      - {series: 'nivid_reserved_for_seconds{instance="a", generator="g"}', values: 600-60x10 0x10}
      - {series: 'nivid_can_issue{instance="a", generator="g"}', values: 1x9 0x10}
    promql_expr_test:
      - expr: *fired
        eval_time: 4m
        exp_samples:
          - &cannot_reserve {labels: '{alertname="NividCannotReserve"}', value: 1}
      - expr: *fired
        eval_time: 11m
        exp_samples:
          - *cannot_reserve
          - {labels: '{alertname="NividReservationEnding"}', value: 1}
          - &cannot_issue {labels: '{alertname="NividCannotIssue"}', value: 1}
    alert_rule_test:
      - alertname: NividReservationEnding
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, generator: g}
            exp_annotations:
              summary: g on a stops in 3m 0s unless it can reserve
              runbook: docs/operating/operations.md#nividreservationending

  - name: the file store's disk fills, and the lease ends between two scrapes
    interval: 1m
    input_series:
      - {series: 'nivid_ready{job="nivid"}', values: 1 1 0x10}
      - {series: 'nivid_store_failing{generator="g"}', values: 0 0 1x10}
      - {series: 'nivid_reserved_for_seconds{generator="g"}', values: 4.5 4.5 0x10}
      - {series: 'nivid_can_issue{generator="g"}', values: 1 1 0x10}
    promql_expr_test:
      - expr: *fired
        eval_time: 3m
        exp_samples:
          - *cannot_reserve
          - *cannot_issue
          - &none_ready {labels: '{alertname="NividNoServerReady"}', value: 1}

  - name: the store is paused under two servers, which still have ranges, and is recovered
    interval: 1m
    input_series:
      - *ready
      - {series: 'nivid_store_paused{job="nivid", instance="a", generator="g"}', values: 0 1x4 0x9}
      - {series: 'nivid_store_paused{job="nivid", instance="b", generator="g"}', values: 0 1x4 0x9}
    promql_expr_test:
      - expr: *fired
        eval_time: 1m
        exp_samples: [{labels: '{alertname="NividStorePaused"}', value: 1}]
    alert_rule_test:
      - alertname: NividStorePaused
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: critical, job: nivid}
            exp_annotations:
              summary: The store may have lost writes, and is paused. Run `nivid recover`.
              runbook: docs/operating/operations.md#nividstorepaused
      - {alertname: NividStorePaused, eval_time: 7m, exp_alerts: []}

  - name: a server is left on a store that was copied to another
    interval: 1m
    input_series:
      - *ready
      - {series: 'nivid_store_moved{instance="a", generator="g"}', values: 0 1x9}
    promql_expr_test:
      - expr: *fired
        eval_time: 1m
        exp_samples: [{labels: '{alertname="NividStoreMoved"}', value: 1}]

  - name: one server of two is down
    interval: 1m
    input_series:
      - *up
      - *ready
      - {series: 'up{job="nivid", instance="b"}', values: 1 0x10}
    promql_expr_test:
      - expr: *fired
        eval_time: 6m
        exp_samples: [{labels: '{alertname="NividServerDown"}', value: 1}]

  - name: no server is left to scrape
    interval: 1m
    input_series:
      - {series: 'nivid_ready{job="nivid"}', values: 1 1 stale}
    promql_expr_test:
      - {expr: *fired, eval_time: 3m, exp_samples: [*none_ready]}

  - name: requests and connections keep being refused
    interval: 30s
    input_series:
      - {series: 'nivid_ready{job="nivid"}', values: 1x20}
      - {series: 'nivid_errors_total{generator="g", code="clock-behind"}', values: 1+1x20}
      - {series: 'nivid_refusals_total{code="too-many-connections"}', values: 1+1x20}
    promql_expr_test:
      - expr: *fired
        eval_time: 6m
        exp_samples:
          - {labels: '{alertname="NividRequestsFailing"}', value: 1}
          - {labels: '{alertname="NividTooManyConnections"}', value: 1}

  - name: the clock steps back three times, past max_step
    interval: 1m
    input_series:
      - *ready
      - {series: 'nivid_clock_steps_total{generator="g"}', values: 0x9 1x9 2x9 3x9}
      - {series: 'nivid_node_changes_total{generator="g"}', values: 0x9 1x9 2x9 3x9}
      - {series: 'nivid_order_breaks_total{generator="g"}', values: 0x9 1x9 2x9 3x9}
    promql_expr_test:
      - expr: *fired
        eval_time: 29m
        exp_samples:
          - &order_broke {labels: '{alertname="NividOrderBroke"}', value: 1}
      - expr: *fired
        eval_time: 30m
        exp_samples:
          - *order_broke
          - {labels: '{alertname="NividClockUnsteady"}', value: 1}
          - {labels: '{alertname="NividNodeUnsteady"}', value: 1}

  - name: a reload is refused and corrected, and then another is refused and left
    interval: 1m
    input_series:
      - *ready
      - {series: 'nivid_reload_failed{instance="a"}', values: 0 1x2 0x5 1x10}
    promql_expr_test:
      - expr: *fired
        eval_time: 14m
        exp_samples: []
      - expr: *fired
        eval_time: 15m
        exp_samples: [{labels: '{alertname="NividReloadFailed"}', value: 1}]

  - name: a layout has 300 days left
    interval: 1m
    input_series:
      - *ready
      - {series: 'nivid_exhausted_in_seconds{generator="g"}', values: 25920000-60x20}
      - {series: 'nivid_node_id{generator="g"}', values: 0x20}
    promql_expr_test:
      - expr: *fired
        eval_time: 15m
        exp_samples: [{labels: '{alertname="NividLayoutEnding"}', value: 1}]

  - name: a serial would last one server 4 hours, and two share it
    interval: 1m
    input_series:
      - *ready
      - {series: 'nivid_ids_issued_total{instance="a", generator="s"}', values: 0+60x30}
      - {series: 'nivid_ids_issued_total{instance="b", generator="s"}', values: 0+60x30}
      - {series: 'nivid_remaining_ids{instance="a", generator="s"}', values: 16000-120x30}
    promql_expr_test:
      - expr: *fired
        eval_time: 30m
        exp_samples: [{labels: '{alertname="NividNumbersRunningOut"}', value: 1}]
