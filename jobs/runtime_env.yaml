# For `ray job submit --runtime-env`, from the root of a checkout. It ships this copy of adsray to
# nodes that have its dependencies, such as those that run the image in infra/.
working_dir: .
excludes: [/tests, /docs, /benchmarks, "*.mp4", "*.mov", "*.parquet", "*.safetensors"]
env_vars:
  PYTHONUNBUFFERED: "1"
