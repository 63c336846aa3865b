# On the head's machine, with RAY_AUTH_TOKEN set: `docker compose up --detach`.
# Both listen on loopback. The board is at http://127.0.0.1:3000.
name: adsray-monitoring
services:
  prometheus:
    image: prom/prometheus:v3.5.0
    network_mode: host
    command: [--config.file=/etc/prometheus/prometheus.yml, --web.listen-address=127.0.0.1:9090, --storage.tsdb.path=/prometheus]
    secrets: [ray_token]
    volumes:
      - ./prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - metrics:/prometheus
  grafana:
    image: grafana/grafana:12.1.0
    network_mode: host
    environment:
      GF_SERVER_HTTP_ADDR: 127.0.0.1
      # Viewers only, and so no password to keep.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/board.json
    volumes:
      - ./board.json:/etc/grafana/board.json:ro
      - ./datasource.yaml:/etc/grafana/provisioning/datasources/prometheus.yaml:ro
secrets:
  ray_token: {environment: RAY_AUTH_TOKEN}
volumes:
  metrics: {}
