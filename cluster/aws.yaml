# `ray up cluster/aws.yaml`. Each YOUR_... is an output of the stack in infra/aws.yaml.
cluster_name: adsray  # The head's role reaches only instances that carry this name.
auth_mode: token
max_workers: 8
idle_timeout_minutes: 5

provider:
  type: aws
  region: us-east-1
  cache_stopped_nodes: false
auth:
  ssh_user: ubuntu

docker:
  image: YOUR_REGISTRY/adsray:latest
  container_name: adsray
  run_options: [--ulimit nofile=65536:65536]
initialization_commands:
  - aws ecr get-login-password | docker login --username AWS --password-stdin YOUR_REGISTRY

head_node_type: head
available_node_types:
  head:
    resources: {CPU: 0}  # It runs the drivers, so no work may crowd it.
    node_config: &node
      InstanceType: m7i.2xlarge
      ImageId: YOUR_AMI
      SecurityGroupIds: [YOUR_SECURITY_GROUP]  # Without one, Ray opens SSH to the internet.
      IamInstanceProfile: {Name: adsray-head}  # Without one, Ray grants all of EC2 and S3.
      MetadataOptions: {HttpTokens: required}
      BlockDeviceMappings:
        - DeviceName: /dev/sda1
          Ebs: {VolumeSize: 150, VolumeType: gp3, Encrypted: true}
  cpu:
    min_workers: 0
    max_workers: 4
    resources: {CPU: 16}
    node_config: &worker
      <<: *node
      InstanceType: m7i.4xlarge
      IamInstanceProfile: {Name: adsray-worker}
      InstanceMarketOptions: {MarketType: spot}
  gpu:
    min_workers: 0
    max_workers: 4
    resources: {CPU: 8, GPU: 1}
    docker:
      worker_run_options: [--gpus all]
    node_config:
      <<: *worker
      InstanceType: g6.2xlarge

# The image has everything. Left out, these would be Ray's defaults, which install packages.
setup_commands: []
head_setup_commands: []
head_start_ray_commands:
  - ray stop
  - ray start --head --port=6379 --dashboard-host=127.0.0.1 --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - ray start --address="$RAY_HEAD_IP:6379"
