#!/bin/sh
# Videos to a table of scenes, by the built-in model or by --model. The options are those of `adsray analyze`.
#
#     ray job submit --runtime-env jobs/runtime_env.yaml -- sh jobs/analyze.sh s3://BUCKET [OPTION...]
set -eu
bucket=${1:?name the bucket, such as s3://YOUR_BUCKET}
bucket=${bucket%/}
shift

exec python -m adsray analyze "$bucket/in/videos" --store "$bucket/out/store" \
  --out "$bucket/out/scenes.parquet" "$@"
