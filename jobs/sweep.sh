#!/bin/sh
# Stored features and labels to the best model. The options are those of `adsray sweep`.
#
#     ray job submit --runtime-env jobs/runtime_env.yaml -- sh jobs/sweep.sh s3://BUCKET [OPTION...]
set -eu
bucket=${1:?name the bucket, such as s3://YOUR_BUCKET}
bucket=${bucket%/}
shift

exec python -m adsray sweep --store "$bucket/out/store" \
  --labels "$bucket/in/labels.json" --out "$bucket/out/sweep" "$@"
