# The endpoint, at http://adsray-serve-svc:8000 inside the Kubernetes cluster. Its pods wait for the key:
#     kubectl create secret generic adsray --from-literal=api-key="$(openssl rand -hex 32)"
#     kubectl apply -f cluster/kuberay/service.yaml
# The service account `adsray-serve` must exist, and be able to read the model.
apiVersion: ray.io/v1
kind: RayService
metadata:
  name: adsray
spec:
  serveConfigV2: |
    http_options: {host: 0.0.0.0, port: 8000}
    controller_options:
      runtime_env:
        env_vars:
          RAY_SERVE_HTTP_PROXY_CALLBACK_IMPORT_PATH: adsray.distributed.serve.proxy.middlewares
          RAY_SERVE_PROXY_READY_CHECK_TIMEOUT_S: "60"
    applications:
      - name: adsray
        import_path: adsray.distributed.serve:application
        args:
          model: s3://YOUR_BUCKET/out/sweep
          allow: []
          max_requests: 16
        deployments:
          - name: Endpoint
            num_replicas: 2
          # A pod holds one replica of each. The fifth pod is for rollouts.
          - name: Decoder
            ray_actor_options: {num_cpus: 2}
            max_ongoing_requests: 4
            autoscaling_config: {min_replicas: 1, max_replicas: 4, target_ongoing_requests: 3}
          - name: Inference
            ray_actor_options: {num_cpus: 2}
            autoscaling_config:
              min_replicas: 1
              max_replicas: 4
              target_ongoing_requests: 3
              policy: {policy_function: adsray.distributed.serve.scaling.by_requests_in_work}
  rayClusterConfig:
    rayVersion: 2.61.0
    authOptions: {mode: token}
    enableInTreeAutoscaling: true
    autoscalerOptions: {version: v2, idleTimeoutSeconds: 300}
    headGroupSpec:
      serviceType: ClusterIP
      rayStartParams: {num-cpus: "0"}
      template: &template
        spec:
          serviceAccountName: adsray-serve
          securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
          containers:
            - name: ray
              image: YOUR_IMAGE
              securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
              resources: {limits: {cpu: "4", memory: 12Gi}}
              ports:
                - {name: gcs-server, containerPort: 6379}
                - {name: dashboard, containerPort: 8265}
                - {name: serve, containerPort: 8000}
              env:
                - name: ADSRAY_API_KEY
                  valueFrom: {secretKeyRef: {name: adsray, key: api-key}}
    workerGroupSpecs:
      - groupName: replicas
        replicas: 1
        minReplicas: 1
        maxReplicas: 5
        rayStartParams: {}
        template: *template
