global:
  scrape_interval: 5s
  evaluation_interval: 5s

rule_files:
  - alerts.yaml

scrape_configs:
  # /metrics needs no token, but the daemon must allow this name with --allow-host.
  - job_name: meshbench
    static_configs:
      - targets: ["meshbench:8737"]
