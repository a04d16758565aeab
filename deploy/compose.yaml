# A daemon with a mesh, watched by Prometheus and Grafana:
#
#   export MESHBENCH_TOKEN=$(openssl rand -hex 16)
#   docker compose -f deploy/compose.yaml up --build
#
# Every port is published on this machine's loopback only.
name: meshbench

services:
  meshbench:
    build: ..
    image: meshbench
    init: true
    command:
      - meshctl
      - serve
      - --node=AngusOutlaw1
      - --listen=0.0.0.0:5000
      - --grpc-listen=0.0.0.0:8738
      - --http=0.0.0.0:8737
      - --allow-host=meshbench
      - --insecure-no-tls
    environment:
      MESHBENCH_TOKEN: ${MESHBENCH_TOKEN:?set it to 16 or more random characters}
    ports:
      - 127.0.0.1:5000:5000 # the companion
      - 127.0.0.1:8737:8737 # the page, REST and the metrics
      - 127.0.0.1:8738:8738 # gRPC
    volumes:
      - home:/var/lib/meshbench

  prometheus:
    image: prom/prometheus:v3.5.0
    volumes:
      - ./prometheus:/etc/prometheus:ro
    ports:
      - 127.0.0.1:9090:9090

  grafana:
    image: grafana/grafana:12.1.0
    environment:
      # Anyone who reaches the port may look, and no one may change anything.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/mesh.json
    volumes:
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro
    ports:
      - 127.0.0.1:3000:3000

volumes:
  home:
