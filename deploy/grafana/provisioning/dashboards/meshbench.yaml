apiVersion: 1
providers:
  - name: meshbench
    type: file
    options:
      path: /etc/grafana/dashboards
