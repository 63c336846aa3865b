# For `ray job submit --runtime-env`, from the root of a checkout. It ships this copy of adsray to
# nodes that have its dependencies: a local cluster, or nodes that run the image in infra/.
working_dir: .
excludes: [/*, "!/adsray", "!/configs", "!/jobs", __pycache__]
env_vars:
  PYTHONUNBUFFERED: "1"
