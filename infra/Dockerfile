# The image for every node, with or without a GPU: torch's wheel brings CUDA. From the root of a checkout:
#     docker build --file infra/Dockerfile --tag adsray .
FROM python:3.11-slim-bookworm

# Ray's launcher copies files with rsync and reaches workers over SSH. KubeRay's probes may call wget.
# Debian keeps only the newest version of each, so a pin would soon break the build.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends openssh-client procps rsync wget \
    && rm -rf /var/lib/apt/lists/*

WORKDIR /src
COPY pyproject.toml constraints.txt README.md ./
COPY adsray adsray
COPY configs configs
# Not in a virtual environment, which the launcher's login shells would drop from PATH.
RUN pip install --no-cache-dir --constraint constraints.txt ".[aws,gcp]" \
    && useradd --create-home --uid 1000 --shell /bin/bash ray

USER 1000
WORKDIR /home/ray
# The launcher mounts the token in ~/.ray, and takes ~ for /root unless the image sets HOME.
ENV HOME=/home/ray RAY_USAGE_STATS_ENABLED=0
# A node that the autoscaler has just started should not wait for the model hub.
RUN mkdir .ray && adsray download
