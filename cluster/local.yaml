# Ray's real autoscaler, with nodes that are processes on this machine. Start it with cluster/local.sh.
cluster_name: adsray-local
max_workers: 2
idle_timeout_minutes: 1
provider:
  type: external
  module: ray.autoscaler._private.fake_multi_node.node_provider.FakeMultiNodeProvider
  head_node_id: fffffffffffffffffffffffffffffffffffffffffffffffffff00000
  launch_multiple: true
  use_node_id_as_ip: true
  disable_node_updaters: true
  disable_launch_config_check: true
head_node_type: ray.head.default
available_node_types:
  ray.head.default:
    resources: {CPU: 0}
    node_config: {}
    max_workers: 0
  worker:
    resources: {CPU: 1, object_store_memory: 1000000000}
    node_config: {}
    min_workers: 0
    max_workers: 2
auth: {}
docker: {}
file_mounts: {}
cluster_synced_files: []
initialization_commands: []
setup_commands: []
head_setup_commands: []
worker_setup_commands: []
head_start_ray_commands: []
worker_start_ray_commands: []
