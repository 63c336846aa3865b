# The whole pipeline, on a cluster that lasts as long as it does: `kubectl apply -f cluster/kuberay/job.yaml`.
# The service account `adsray` must exist, and have the workers' access to the bucket.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: adsray-run
spec:
  entrypoint: >-
    python -m adsray run s3://YOUR_BUCKET/in/videos --labels s3://YOUR_BUCKET/in/labels.json
    --store s3://YOUR_BUCKET/out/store --out s3://YOUR_BUCKET/out/sweep
  backoffLimit: 2  # A new try goes on from what the bucket holds.
  shutdownAfterJobFinishes: true
  ttlSecondsAfterFinished: 600
  rayClusterSpec:
    rayVersion: 2.61.0
    authOptions: {mode: token}
    enableInTreeAutoscaling: true
    autoscalerOptions: {version: v2, idleTimeoutSeconds: 300}
    headGroupSpec:
      serviceType: ClusterIP
      rayStartParams: {num-cpus: "0"}  # It runs the driver, so no work may crowd it.
      template:
        spec: &pod
          serviceAccountName: adsray
          securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
          containers:
            - &container
              name: ray
              image: YOUR_IMAGE
              securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
              env:  # What the worker groups add up to. Ray does not tell a job that.
                - {name: ADSRAY_CPUS, value: "80"}
                - {name: ADSRAY_GPUS, value: "4"}
              resources: {limits: {cpu: "4", memory: 24Gi}}
    workerGroupSpecs:
      - groupName: cpu
        replicas: 0
        minReplicas: 0
        maxReplicas: 4
        rayStartParams: {}
        template:
          spec:
            <<: *pod
            containers:
              - <<: *container
                resources: {limits: {cpu: "14", memory: 52Gi}}
      - groupName: gpu
        replicas: 0
        minReplicas: 0
        maxReplicas: 4
        rayStartParams: {}
        template:
          spec:
            <<: *pod
            tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]
            containers:
              - <<: *container
                resources: {limits: {cpu: "6", memory: 24Gi, nvidia.com/gpu: "1"}}
