# `docker compose up` serves the game on http://localhost:7780/. Add `--profile metrics` for
# Prometheus. The ports are open to this machine only: see docs/servers.md before you widen them.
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

  prometheus:
    profiles: [metrics]
    image: prom/prometheus:v2.53.0
    ports:
      - 127.0.0.1:9090:9090
    volumes:
      - ./prometheus.yml:/etc/prometheus/prometheus.yml:ro

volumes:
  data:
