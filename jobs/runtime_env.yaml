# For `ray job submit --runtime-env`, from the root of a checkout. It ships this copy of adsray to
# nodes that have its dependencies, such as those that run the image in infra/.
working_dir: .
# As in .gitignore. Your own models stay behind, and the built-in one goes along.
excludes: [/tests, /docs, /benchmarks, "*.mp4", "*.mov", "*.parquet", "*.safetensors", "!/adsray/**"]
env_vars:
  PYTHONUNBUFFERED: "1"
