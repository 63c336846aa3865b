# serve deploy serve/gpu.yaml
# Decoding grows over the cluster's CPUs, and inference over its GPUs.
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
      model: s3://YOUR_BUCKET/out/sweep  # A sweep's folder for its best model, or a model's.
      allow: []                          # Such as [s3://YOUR_BUCKET/in].
      max_requests: 64
    deployments:
      - name: Endpoint
        num_replicas: 1
      - name: Decoder
        ray_actor_options: {num_cpus: 1}
        max_ongoing_requests: 2  # One being decoded, and one at hand.
        autoscaling_config: {min_replicas: 1, max_replicas: 32, target_ongoing_requests: 1.5}
      - name: Inference
        # Half, so that a new model starts beside the old one on the same GPU.
        ray_actor_options: {num_cpus: 0, num_gpus: 0.5}
        autoscaling_config:
          min_replicas: 1
          max_replicas: 4
          target_ongoing_requests: 16
          policy: {policy_function: adsray.distributed.serve.scaling.by_requests_in_work}
