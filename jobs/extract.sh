#!/bin/sh
# Videos to features. The options are those of `adsray extract`.
#
#     ray job submit --runtime-env jobs/runtime_env.yaml -- sh jobs/extract.sh s3://BUCKET [OPTION...]
set -eu
bucket=${1:?name the bucket, such as s3://YOUR_BUCKET}
bucket=${bucket%/}
shift

exec python -m adsray extract "$bucket/in/videos" --store "$bucket/out/store" "$@"
