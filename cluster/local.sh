#!/usr/bin/env bash
# Runs a local autoscaling cluster on loopback until Ctrl-C. The dashboard is at http://127.0.0.1:8265.
#
#     cluster/local.sh [CLUSTER_FILE]
set -euo pipefail
: "${RAY_AUTH_TOKEN:?set it to a secret, here and wherever you submit jobs}"

head=fffffffffffffffffffffffffffffffffffffffffffffffffff00000
export RAY_FAKE_CLUSTER=1 RAY_enable_autoscaler_v2=1 AUTOSCALER_UPDATE_INTERVAL_S=1
export RAY_CLOUD_INSTANCE_ID=$head RAY_OVERRIDE_NODE_ID_FOR_TESTING=$head
export RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER=0 RAY_USAGE_STATS_ENABLED=0 GLOO_SOCKET_IFNAME=lo NCCL_SOCKET_IFNAME=lo

# A head probes the clouds' metadata addresses unless its home holds a bootstrap file. So the
# cluster gets a home of its own, and keeps the user's caches and AWS settings.
export XDG_CACHE_HOME=${XDG_CACHE_HOME:-$HOME/.cache}
export AWS_CONFIG_FILE=${AWS_CONFIG_FILE:-$HOME/.aws/config}
export AWS_SHARED_CREDENTIALS_FILE=${AWS_SHARED_CREDENTIALS_FILE:-$HOME/.aws/credentials}
scratch=$(mktemp -d)
cp "${1:-$(dirname "$0")/local.yaml}" "$scratch/ray_bootstrap_config.yaml"

# The workers outlive the head, so everything runs in a process group that ends as one.
set -m
HOME=$scratch ray start --head --block --num-cpus=0 --num-gpus=0 --object-store-memory=1000000000 \
  --autoscaling-config="$scratch/ray_bootstrap_config.yaml" </dev/null &
group=$!
trap 'kill -- -$group 2>/dev/null; wait; rm -r "$scratch"' EXIT
wait
