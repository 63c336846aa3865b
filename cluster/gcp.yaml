# `ray up cluster/gcp.yaml`, once infra/gcp.tf is applied to YOUR_PROJECT.
# YOUR_BOOT_IMAGE is Ubuntu with gcloud, Docker, NVIDIA's driver and its container toolkit.
cluster_name: adsray
auth_mode: token
max_workers: 8
idle_timeout_minutes: 5

provider:
  type: gcp
  project_id: YOUR_PROJECT
  region: us-central1
  availability_zone: us-central1-a
auth:
  ssh_user: ubuntu

docker:
  image: us-central1-docker.pkg.dev/YOUR_PROJECT/adsray/adsray:latest
  container_name: adsray
  # Only the SSH user and root can read the mounted token, and here that user's id is not fixed.
  run_options: [--ulimit nofile=65536:65536, --user root]
initialization_commands:
  - sudo usermod --append --groups docker ubuntu
  - gcloud auth configure-docker --quiet us-central1-docker.pkg.dev

head_node_type: head
available_node_types:
  head:
    resources: {CPU: 0}  # It runs the drivers, so no work may crowd it.
    node_config: &node
      machineType: n2-standard-8
      networkInterfaces:  # Without these, Ray takes the region's first subnet, whatever its firewall.
        - subnetwork: regions/us-central1/subnetworks/adsray
          accessConfigs: [{name: external, type: ONE_TO_ONE_NAT}]
      serviceAccounts:
        - email: adsray-head@YOUR_PROJECT.iam.gserviceaccount.com
          scopes: &scopes [https://www.googleapis.com/auth/cloud-platform]
      disks:
        - boot: true
          autoDelete: true
          initializeParams:
            sourceImage: YOUR_BOOT_IMAGE
            diskSizeGb: "150"
            diskType: zones/us-central1-a/diskTypes/pd-balanced
  cpu:
    min_workers: 0
    max_workers: 4
    resources: {CPU: 16}
    node_config: &worker
      <<: *node
      machineType: n2-standard-16
      serviceAccounts:
        - email: adsray-worker@YOUR_PROJECT.iam.gserviceaccount.com
          scopes: *scopes
      scheduling:
        provisioningModel: SPOT
        instanceTerminationAction: DELETE
        onHostMaintenance: TERMINATE
        automaticRestart: false
  gpu:
    min_workers: 0
    max_workers: 4
    resources: {CPU: 8, GPU: 1}
    docker:
      worker_run_options: [--gpus all]
    node_config:
      <<: *worker
      machineType: g2-standard-8  # It comes with one L4.

# The image has everything. Left out, these would be Ray's defaults, which install packages.
setup_commands: []
head_setup_commands: []
head_start_ray_commands:
  - ray stop
  - ray start --head --port=6379 --dashboard-host=127.0.0.1 --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - ray start --address="$RAY_HEAD_IP:6379"
