"""How much of a cluster to plan for. Ray tells what is up, but not what its autoscaler may start."""

import os
from pathlib import Path
from typing import NamedTuple

import ray

from adsray.core.errors import UsageError
from adsray.distributed.cluster import cluster_address
from adsray.training.config import read_yaml


class Capacity(NamedTuple):
    cpus: int
    gpus: int


def capacity() -> Capacity:
    """For the driver to call. Workers do not have the head's files."""
    return Capacity(max(_most("CPU"), 1), _most("GPU"))


def _most(resource: str) -> int:
    variable = f"ADSRAY_{resource}S"
    if stated := os.environ.get(variable):
        if not stated.isdecimal():
            raise UsageError(f"{variable} must be a whole number, not {stated!r}")
        return int(stated)
    return int(max(ray.cluster_resources().get(resource, 0), _launchable(resource)))


def _launchable(resource: str) -> float:
    """By the cluster file that Ray's launcher leaves on the head."""
    file = Path.home() / "ray_bootstrap_config.yaml"
    if not (cluster_address() and file.exists()):
        return 0
    cluster = read_yaml(file)
    most_workers = cluster.get("max_workers", 0)
    return sum(
        node.get("resources", {}).get(resource, 0)
        * (
            1
            if name == cluster["head_node_type"]
            else min(node.get("max_workers", most_workers), most_workers)
        )
        for name, node in cluster.get("available_node_types", {}).items()
    )
