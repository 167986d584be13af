groups:
  - name: fleetcoord
    rules:
      - alert: FleetcoordNoLeader
        expr: absent(fleetcoord_leading == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No server answers for the fleet, so no session can start.

      # The server's own alerts already keep from flapping.
      - alert: FleetcoordAlertOpen
        expr: fleetcoord_alerts > 0
        labels: {severity: warning}
        annotations:
          summary: "A {{ $labels.kind }} alert is open. `fleetcoord health` has the details."

      - alert: FleetcoordShedding
        expr: sum(rate(fleetcoord_requests_total{code=~"Unavailable|ResourceExhausted"}[5m]) and on (instance) fleetcoord_leading == 1) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: The server is overloaded or at a limit, and is refusing calls.

      # A Claim can wait on purpose, so its time says nothing about the server.
      - alert: FleetcoordSlowSelect
        expr: histogram_quantile(0.99, sum by (le) (rate(fleetcoord_request_duration_seconds_bucket{method="Select"}[15m]))) > 0.25
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: One Select in a hundred takes over 250 ms.

      - alert: FleetcoordSlowCommits
        expr: histogram_quantile(0.9, sum by (le) (rate(fleetcoord_commit_duration_seconds_bucket[15m]))) > 0.1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: One commit in ten takes over 100 ms. Look at the disk or the database.

      - alert: FleetcoordNoArm
        expr: max(fleetcoord_arm_available) == 0 and max(fleetcoord_sessions_running) == 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Nothing is running and no arm can. `fleetcoord arms` says why.

      - alert: FleetcoordGitHubFailing
        expr: rate(fleetcoord_github_errors_total[10m]) > rate(fleetcoord_github_answers_total[10m])
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Most questions to GitHub fail, so their gates hold. `fleetcoord gate check` says why.

      - alert: FleetcoordStuckGates
        expr: fleetcoord_gates{state=~"unreadable|stale"} > 0
        for: 1d
        labels: {severity: info}
        annotations:
          summary: "Some gates are {{ $labels.state }}. `fleetcoord gates` lists them."

      - alert: FleetcoordLeftPaused
        expr: fleetcoord_paused == 1
        for: 6h
        labels: {severity: info}
        annotations:
          summary: Selection has been paused for hours. `fleetcoord resume` starts it.
