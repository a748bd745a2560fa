# `docker compose up` serves the game on http://localhost:7780/. Add `--profile metrics` for
# Prometheus, and Grafana on http://localhost:3000/. The ports are open to this machine only: see
# docs/servers.md before you widen them.
#
# `docker compose --profile fleet up` adds three servers that share their matches through Redis, on
# http://localhost:7781/ to 7783. See docs/fleet.md.
name: volley

x-fleet-server: &fleet-server
  profiles: [fleet]
  build:
    context: ..
    dockerfile: docker/Dockerfile
  read_only: true
  cap_drop: [ALL]
  stop_grace_period: 70s
  depends_on: [redis]
  tmpfs: ["/data:uid=65532,gid=65532"]

x-fleet-environment: &fleet-environment
  VOLLEY_FLEET: redis://redis
  VOLLEY_ADVERTISE: 127.0.0.1
  VOLLEY_DRAIN: "60"

services:
  volley:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    image: volley
    read_only: true
    cap_drop: [ALL]
    restart: unless-stopped
    stop_grace_period: 70s
    environment:
      VOLLEY_DRAIN: "60"
    ports:
      - 127.0.0.1:7777:7777/udp
      - 127.0.0.1:7780:7780
    volumes:
      - data:/data

  fleet-1:
    <<: *fleet-server
    environment: { <<: *fleet-environment, VOLLEY_PORT: "7781", VOLLEY_HTTP_PORT: "7781" }
    ports: ["127.0.0.1:7781:7781/udp", "127.0.0.1:7781:7781"]

  fleet-2:
    <<: *fleet-server
    environment: { <<: *fleet-environment, VOLLEY_PORT: "7782", VOLLEY_HTTP_PORT: "7782" }
    ports: ["127.0.0.1:7782:7782/udp", "127.0.0.1:7782:7782"]

  fleet-3:
    <<: *fleet-server
    environment: { <<: *fleet-environment, VOLLEY_PORT: "7783", VOLLEY_HTTP_PORT: "7783" }
    ports: ["127.0.0.1:7783:7783/udp", "127.0.0.1:7783:7783"]

  redis:
    profiles: [fleet]
    image: redis:7.0
    command: [redis-server, --appendonly, "yes"]
    volumes:
      - redis:/data

  prometheus:
    profiles: [metrics]
    image: prom/prometheus:v2.53.0
    ports:
      - 127.0.0.1:9090:9090
    volumes:
      - ./prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./alerts.yml:/etc/prometheus/alerts.yml:ro

  grafana:
    profiles: [metrics]
    image: grafana/grafana:11.1.0
    depends_on: [prometheus]
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/volley.json
    ports:
      - 127.0.0.1:3000:3000
    volumes:
      - ./grafana/datasources.yml:/etc/grafana/provisioning/datasources/volley.yml:ro
      - ./grafana/providers.yml:/etc/grafana/provisioning/dashboards/volley.yml:ro
      - ./grafana/volley.json:/etc/grafana/dashboards/volley.json:ro

volumes:
  data:
  redis:
