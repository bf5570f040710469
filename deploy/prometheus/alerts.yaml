# For a scrape job called `nivid`, at least every 30 s. A runbook is a path in Nivid's repository.
---
groups:
  - name: nivid
    rules:
      # At once: the ranges in hand hide a pause from callers only until they are used up.
      - alert: NividStorePaused
        expr: max by (job) (nivid_store_paused) == 1
        labels:
          severity: critical
        annotations:
          summary: The store may have lost writes, and is paused. Run `nivid recover`.
          runbook: docs/operating/operations.md#nividstorepaused

      - alert: NividStoreMoved
        expr: max by (job, instance) (nivid_store_moved) == 1
        labels:
          severity: critical
        annotations:
          summary: >-
            {{ $labels.instance }} is on a store that has moved. `nivid status` says where:
            set `store` to that, and restart.
          runbook: docs/operating/operations.md#nividstoremoved

      - alert: NividNoServerReady
        expr: absent(nivid_ready{job="nivid"} == 1)
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: No Nivid server is ready
          runbook: docs/operating/operations.md#nividnoserverready

      - alert: NividServerDown
        expr: up{job="nivid"} == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped"
          runbook: docs/operating/operations.md#nividserverdown

      - alert: NividCannotIssue
        expr: nivid_can_issue == 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.generator }} cannot issue on {{ $labels.instance }}"
          runbook: docs/operating/operations.md#nividcannotissue

      - alert: NividCannotReserve
        expr: nivid_store_failing == 1
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.generator }} cannot reserve on {{ $labels.instance }}"
          runbook: docs/operating/operations.md#nividcannotreserve

      # A short reservation alone is no trouble: on the file store it is never over 5 s.
      - alert: NividReservationEnding
        expr: >-
          nivid_reserved_for_seconds < 300 and nivid_store_failing == 1 and nivid_can_issue == 1
        for: 30s
        labels:
          severity: critical
        annotations:
          summary: >-
            {{ $labels.generator }} on {{ $labels.instance }} stops in
            {{ $value | humanizeDuration }} unless it can reserve
          runbook: docs/operating/operations.md#nividreservationending

      - alert: NividRequestsFailing
        expr: rate(nivid_errors_total{code!="invalid-input"}[2m]) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.generator }} gives {{ $labels.code }} on {{ $labels.instance }}"
          runbook: docs/operating/operations.md#nividrequestsfailing

      - alert: NividTooManyConnections
        expr: rate(nivid_refusals_total{code="too-many-connections"}[2m]) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} is turning connections away"
          runbook: docs/operating/operations.md#nividtoomanyconnections

      - alert: NividReloadFailed
        expr: nivid_reload_failed == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} refused its new settings, and still has the old ones"
          runbook: docs/operating/operations.md#nividreloadfailed

      - alert: NividClockUnsteady
        expr: increase(nivid_clock_steps_total[1h]) > 2.5
        labels:
          severity: warning
        annotations:
          summary: "The clock of {{ $labels.instance }} keeps stepping"
          runbook: docs/operating/operations.md#nividclockunsteady

      - alert: NividOrderBroke
        expr: increase(nivid_order_breaks_total[15m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.generator }} on {{ $labels.instance }} went on from a lower ID"
          runbook: docs/operating/operations.md#nividorderbroke

      - alert: NividNodeUnsteady
        expr: increase(nivid_node_changes_total[1h]) > 2.5
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.generator }} on {{ $labels.instance }} keeps changing its node ID"
          runbook: docs/operating/operations.md#nividnodeunsteady

      # Only a Snowflake has a node ID.
      - alert: NividLayoutEnding
        expr: min by (job, generator) (nivid_exhausted_in_seconds and nivid_node_id) < 365 * 86400
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "The layout of {{ $labels.generator }} ends in {{ $value | humanizeDuration }}"
          runbook: docs/operating/operations.md#nividlayoutending

      # nivid_exhausted_in_seconds goes by one server's rate, and the whole fleet uses the numbers.
      - alert: NividNumbersRunningOut
        expr: >-
          min by (job, generator) (nivid_remaining_ids)
          / sum by (job, generator) (rate(nivid_ids_issued_total[10m]))
          < 3 * 3600
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.generator }} has numbers for {{ $value | humanizeDuration }}"
          runbook: docs/operating/operations.md#nividnumbersrunningout
