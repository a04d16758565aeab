# An app's container, tested against two companions that are three hops apart:
#
#   export MESHBENCH_TOKEN=$(openssl rand -hex 16)
#   docker compose -f deploy/app/compose.yaml up --build --exit-code-from app
name: meshbench-app

services:
  meshbench:
    build: ../..
    image: meshbench
    init: true
    command:
      - meshctl
      - serve
      - --fixture=line
      - --fresh
      - --node=Alice
      - --listen=0.0.0.0:5000
      - --node=Bob
      - --listen=0.0.0.0:5001
      - --grpc-listen=0.0.0.0:8738
      - --http=0.0.0.0:8737
      - --allow-host=meshbench
      - --insecure-no-tls # no port is published, so only this job's network reaches it
    environment:
      MESHBENCH_TOKEN: &token ${MESHBENCH_TOKEN:?set it to 16 or more random characters}
    healthcheck:
      # An endpoint is listed once its node answers there. To connect would push the app off it.
      test: [CMD-SHELL, 'meshctl status | grep -q "Alice tcp .* Bob tcp "']
      interval: 1s
      start_period: 1m

  # Put your own image and command here.
  app:
    image: python:3.13-slim
    command: [python, /app/app.py]
    volumes:
      - .:/app:ro
    depends_on:
      meshbench:
        condition: service_healthy
    environment:
      MESHBENCH_ENDPOINT_ALICE: meshbench:5000
      MESHBENCH_ENDPOINT_BOB: meshbench:5001
      MESHBENCH_ADDR: http://meshbench:8738 # for meshctl and the clients
      MESHBENCH_HTTP: http://meshbench:8737 # for REST
      MESHBENCH_TOKEN: *token
