# serve deploy serve/cpu.yaml
# Serve's port is not guarded by Ray's token. Set ADSRAY_API_KEY on the nodes before widening `host`.
http_options:
  host: 127.0.0.1
  port: 8000
applications:
  - name: adsray
    import_path: adsray.distributed.serve:application
    args:
      model: s3://BUCKET/sweep/model
    deployments:
      - name: Endpoint
        num_replicas: 1
        ray_actor_options: {num_cpus: 1}
