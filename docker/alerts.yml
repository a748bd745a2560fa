# Prometheus alert rules for servers that are scraped as the job `volley`.
# A critical alert means that players suffer, or that a match or a result could be lost.
groups:
  - name: volley
    rules:
      - alert: VolleyDown
        expr: up{job="volley"} == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: The server does not answer. Its game may hang, or it may have crashed.

      - alert: VolleyTicksLate
        expr: histogram_quantile(0.99, rate(volley_tick_lateness_seconds_bucket[5m])) > 1 / 60
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: One tick in a hundred runs a frame late. Lower --max-matches, or give it a core.

      - alert: VolleyDiskErrors
        expr: increase(volley_disk_errors_total[5m]) > 0
        labels: { severity: critical }
        annotations:
          summary: Writes to the data folder fail. The log's disk_error says why.

      - alert: VolleyOutOfFleet
        # A server with no --fleet has no lease either, and no errors.
        expr: volley_fleet_up == 0 and volley_fleet_errors_total > 0 and volley_draining == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: The server cannot reach Redis. It takes no new match, and its own cannot move.

      - alert: VolleyRedisFull
        expr: volley_fleet_full == 1
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: Redis is at its maxmemory. No match is created or moved until some have ended.

      - alert: VolleyWebhooksDropped
        expr: increase(volley_webhooks_dropped_total[15m]) > 0
        labels: { severity: critical }
        annotations:
          summary: Webhooks were given up. Read the results from /admin/results.

      - alert: VolleyWebhooksOwed
        expr: volley_webhooks_owed > 0 and increase(volley_webhooks_delivered_total[5m]) == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The receiver takes no webhooks. The log's webhook_error says why.

      - alert: VolleyFull
        expr: increase(volley_refusals_total{reason="busy"}[5m]) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: New matches are refused for want of room. Add servers.

      - alert: VolleyWebSocketsNearLimit
        expr: volley_websockets > 0.8 * volley_websockets_limit
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: WebSockets take most of the descriptors. Raise the hard limit on open files.

      - alert: VolleyDesyncs
        expr: increase(volley_desyncs_total[15m]) > 0
        labels: { severity: warning }
        annotations:
          summary: A client's state has differed from the server's. /admin/bundles has the evidence.

      - alert: VolleyCertificateExpiring
        expr: (volley_tls_expiry_timestamp_seconds > 0) - time() < 7 * 86400
        labels: { severity: warning }
        annotations:
          summary: The certificate in use expires within a week. A tls_error may say why.
