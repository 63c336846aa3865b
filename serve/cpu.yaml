# serve deploy serve/cpu.yaml
# It fits two cores, a rollout included. docs/serving.md says how to size it for more.
# Serve's port is not guarded by Ray's token. Set ADSRAY_API_KEY on the nodes before widening `host`.
http_options:
  host: 127.0.0.1
  port: 8000
controller_options:  # So that a client gets a proper answer even if its Endpoint replica dies.
  runtime_env:
    env_vars:
      RAY_SERVE_HTTP_PROXY_CALLBACK_IMPORT_PATH: adsray.distributed.serve.proxy.middlewares
      RAY_SERVE_PROXY_READY_CHECK_TIMEOUT_S: "60"
applications:
  - name: adsray
    import_path: adsray.distributed.serve:application
    args:
      model: null  # The built-in one. Or a model's or a sweep's folder, such as s3://YOUR_BUCKET/out/sweep.
      allow: []    # Such as [s3://YOUR_BUCKET/in].
      max_requests: 16
    deployments:
      - name: Endpoint
        num_replicas: 1
      # With less than one CPU, a replica takes turns at up to eight of its node's cores.
      - name: Decoder
        ray_actor_options: {num_cpus: 0.25}
        max_ongoing_requests: 16
        autoscaling_config: {min_replicas: 1, max_replicas: 2, target_ongoing_requests: 8}
      - name: Inference
        ray_actor_options: {num_cpus: 0.25}
        autoscaling_config:
          min_replicas: 1
          max_replicas: 2
          target_ongoing_requests: 8
          policy: {policy_function: adsray.distributed.serve.scaling.by_requests_in_work}
