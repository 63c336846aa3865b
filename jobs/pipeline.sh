#!/bin/sh
# Videos and labels to the best model: extract, then sweep. The options are those of `adsray run`.
#
#     ray job submit --runtime-env jobs/runtime_env.yaml -- sh jobs/pipeline.sh s3://BUCKET [OPTION...]
set -eu
bucket=${1:?name the bucket, such as s3://YOUR_BUCKET}
bucket=${bucket%/}
shift

exec python -m adsray run "$bucket/in/videos" --store "$bucket/out/store" \
  --labels "$bucket/in/labels.json" --out "$bucket/out/sweep" "$@"
