# The image for every node of a cluster. From the root of a checkout:
#     docker build --file infra/Dockerfile --tag adsray .
FROM python:3.11-slim-bookworm

WORKDIR /src
COPY pyproject.toml constraints.txt README.md ./
COPY adsray adsray
COPY configs configs
RUN pip install --no-cache-dir --constraint constraints.txt .

RUN useradd --create-home ray
USER ray
WORKDIR /home/ray
ENV RAY_USAGE_STATS_ENABLED=0
# A node that the autoscaler has just started should not wait for the model hub.
RUN adsray download
