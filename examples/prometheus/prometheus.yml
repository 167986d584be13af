# For a server started with `fleetcoord serve --web 8080`. List standby servers too.
rule_files: [alerts.yml]

scrape_configs:
  - job_name: fleetcoord
    scrape_interval: 15s
    static_configs:
      - targets: ["127.0.0.1:8080"]
    # With --web-token-file:
    # authorization:
    #   credentials_file: /etc/prometheus/fleetcoord.token
