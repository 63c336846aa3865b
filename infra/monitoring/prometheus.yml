global:
  scrape_interval: 10s
scrape_configs:
  - job_name: ray
    authorization: &token {type: Bearer, credentials_file: /run/secrets/ray_token}
    # The dashboard lists the nodes as they come and go.
    http_sd_configs:
      - url: http://127.0.0.1:8265/api/prometheus/sd
        refresh_interval: 10s
        authorization: *token
