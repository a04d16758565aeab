# promtool test rules alerts_test.yaml
rule_files: [alerts.yaml]
evaluation_interval: 1m
tests:
  - name: a healthy daemon raises nothing
    interval: 1m
    input_series:
      - {series: 'up{job="meshbench"}', values: 1x20}
      - {series: meshbench_recording_failed, values: 0x20}
      - {series: meshbench_lag_seconds, values: 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 2 0}
      - {series: meshbench_node_failures_total, values: 1x20}
      - {series: meshbench_duty_cycle_ratio, values: 0.05x20}
      - {series: 'meshbench_receptions_total{outcome="received"}', values: 0+10x20}
      - {series: 'meshbench_receptions_total{outcome="collided"}', values: 0+5x20}
      - {series: 'meshbench_grpc_requests_total{code="not_found"}', values: 0+1x20}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertstate="firing"})', eval_time: 15m, exp_samples: []}

  - name: each rule fires
    interval: 1m
    input_series:
      - {series: 'up{job="meshbench"}', values: 0x20}
      - {series: meshbench_recording_failed, values: 1x20}
      - {series: meshbench_lag_seconds, values: 2x20}
      - {series: meshbench_node_failures_total, values: 0x12 1x7}
      - {series: meshbench_duty_cycle_ratio, values: 0.2x20}
      - {series: 'meshbench_receptions_total{outcome="received"}', values: 0+4x20}
      - {series: 'meshbench_receptions_total{outcome="collided"}', values: 0+5x20}
      - {series: 'meshbench_receptions_total{outcome="too_weak"}', values: 0+99x20}
      - {series: 'meshbench_grpc_requests_total{code="internal"}', values: _x13 1x7}
    promql_expr_test:
      - expr: 'count(ALERTS{alertstate="firing"})'
        eval_time: 15m
        exp_samples: [{labels: "{}", value: 7}]
