groups:
  - name: meshbench
    rules:
      - alert: MeshbenchDown
        expr: up{job="meshbench"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer."

      - alert: MeshbenchRecordingFailed
        expr: meshbench_recording_failed == 1
        labels: {severity: critical}
        annotations:
          summary: "The recording of {{ $labels.session }} has stopped. `meshctl recordings` says why."

      - alert: MeshbenchBehindRealTime
        expr: meshbench_lag_seconds > 1
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.session }} is behind the wall clock, so its apps may time out."

      - alert: MeshbenchNodeFailed
        # The second half catches a failure that came before the session's first scrape.
        expr: >-
          increase(meshbench_node_failures_total[5m]) > 0
          or (meshbench_node_failures_total > 0 unless meshbench_node_failures_total offset 5m)
        labels: {severity: warning}
        annotations:
          summary: "Firmware crashed or hung in {{ $labels.session }}. `meshctl events --type failure` has its last output."

      - alert: MeshbenchDutyCycleHigh
        expr: meshbench_duty_cycle_ratio > 0.1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A node of {{ $labels.session }} sends for over 10% of the time."

      - alert: MeshbenchCollisionsHigh
        expr: >-
          sum without (outcome) (rate(meshbench_receptions_total{outcome="collided"}[5m]))
          / sum without (outcome) (rate(meshbench_receptions_total{outcome!="too_weak"}[5m])) > 0.5
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Over half of the packets in range collide in {{ $labels.session }}."

      - alert: MeshbenchInternalErrors
        expr: >-
          increase(meshbench_grpc_requests_total{code="internal"}[5m]) > 0
          or (meshbench_grpc_requests_total{code="internal"} unless meshbench_grpc_requests_total offset 5m)
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.method }} failed inside {{ $labels.instance }}. The daemon's log says why."
