# promtool test rules alerts.test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: a healthy leader and a standby that turns calls away raise nothing
    interval: 1m
    input_series:
      - {series: 'fleetcoord_leading{instance="a"}', values: 1x1500}
      - {series: 'fleetcoord_leading{instance="b"}', values: 0x1500}
      - {series: 'fleetcoord_requests_total{instance="b", code="Unavailable"}', values: 0+5x1500}
      - {series: 'fleetcoord_request_duration_seconds_bucket{method="Select", le="0.01"}', values: 0+5x1500}
      - {series: 'fleetcoord_request_duration_seconds_bucket{method="Select", le="+Inf"}', values: 0+5x1500}
      - {series: 'fleetcoord_commit_duration_seconds_bucket{le="0.01"}', values: 0+5x1500}
      - {series: 'fleetcoord_commit_duration_seconds_bucket{le="+Inf"}', values: 0+5x1500}
      - {series: 'fleetcoord_arm_available{arm="at:its-cap"}', values: 0x1500}
      - {series: fleetcoord_sessions_running, values: 5x1500}
      - {series: fleetcoord_github_errors_total, values: 0+1x1500}
      - {series: fleetcoord_github_answers_total, values: 0+9x1500}
      - {series: 'fleetcoord_gates{state="human"}', values: 3x1500}
      - {series: fleetcoord_paused, values: 0x1500}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 25h, exp_samples: []}

  - name: only a standby is left
    interval: 1m
    input_series:
      - {series: 'fleetcoord_leading{instance="b"}', values: 0x10}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples: [{labels: '{alertname="FleetcoordNoLeader"}', value: 1}]

  - name: each other trouble raises its alert
    interval: 1m
    input_series:
      - {series: 'fleetcoord_leading{instance="a"}', values: 1x1500}
      - {series: 'fleetcoord_alerts{kind="value_drift"}', values: 1x1500}
      - {series: 'fleetcoord_requests_total{instance="a", code="Unavailable"}', values: 0+5x1500}
      - {series: 'fleetcoord_request_duration_seconds_bucket{method="Select", le="1.0"}', values: 0+5x1500}
      - {series: 'fleetcoord_request_duration_seconds_bucket{method="Select", le="+Inf"}', values: 0+5x1500}
      - {series: 'fleetcoord_commit_duration_seconds_bucket{le="1.0"}', values: 0+5x1500}
      - {series: 'fleetcoord_commit_duration_seconds_bucket{le="+Inf"}', values: 0+5x1500}
      - {series: 'fleetcoord_arm_available{arm="rate:limited"}', values: 0x1500}
      - {series: fleetcoord_sessions_running, values: 0x1500}
      - {series: fleetcoord_github_errors_total, values: 0+9x1500}
      - {series: fleetcoord_github_answers_total, values: 0+1x1500}
      - {series: 'fleetcoord_gates{state="stale"}', values: 3x1500}
      - {series: fleetcoord_paused, values: 1x1500}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 25h
        exp_samples:
          - {labels: '{alertname="FleetcoordAlertOpen"}', value: 1}
          - {labels: '{alertname="FleetcoordShedding"}', value: 1}
          - {labels: '{alertname="FleetcoordSlowSelect"}', value: 1}
          - {labels: '{alertname="FleetcoordSlowCommits"}', value: 1}
          - {labels: '{alertname="FleetcoordNoArm"}', value: 1}
          - {labels: '{alertname="FleetcoordGitHubFailing"}', value: 1}
          - {labels: '{alertname="FleetcoordStuckGates"}', value: 1}
          - {labels: '{alertname="FleetcoordLeftPaused"}', value: 1}
