"""How much of a cluster to plan for. Ray tells what is up, but not what its autoscaler may start."""

import os
from pathlib import Path
from typing import Any, NamedTuple

import psutil
import ray

from adsray.core.errors import UsageError
from adsray.training.config import read_yaml


class Capacity(NamedTuple):
    cpus: int
    gpus: int


class _NodeType(NamedTuple):
    resources: dict[str, float]
    most: int
    is_head: bool


def capacity() -> Capacity:
    """For the driver to call. Workers do not have the head's files."""
    types = _node_types()
    return Capacity(max(_most("CPU", types), 1), _most("GPU", types))


def memory_to_ask(needed_bytes: int) -> int:
    """No more than a worker has, or the work would wait for ever.

    An autoscaler starts no node for work that asks for memory, unless its file gives the node some.
    """
    workers = [node.resources for node in _node_types() if not node.is_head]
    if not all("memory" in resources for resources in workers):
        return 0
    workers += [node["Resources"] for node in ray.nodes() if node["Alive"] and "CPU" in node["Resources"]]
    return int(min([needed_bytes, *(resources.get("memory", 0) for resources in workers)]))


def _most(resource: str, types: list[_NodeType]) -> int:
    variable = f"ADSRAY_{resource}S"
    if stated := os.environ.get(variable):
        if not stated.isdecimal():
            raise UsageError(f"{variable} must be a whole number, not {stated!r}")
        return int(stated)
    launchable = sum(node.resources.get(resource, 0) * node.most for node in types)
    return int(max(ray.cluster_resources().get(resource, 0), launchable))


def _node_types() -> list[_NodeType]:
    cluster = _cluster_file()
    most_workers = cluster.get("max_workers", 0)
    types = []
    for name, node in cluster.get("available_node_types", {}).items():
        is_head = name == cluster["head_node_type"]
        most = 1 if is_head else min(node.get("max_workers", most_workers), most_workers)
        types.append(_NodeType(node.get("resources", {}), most, is_head))
    return types


def _cluster_file() -> dict[str, Any]:
    """The one that this cluster's autoscaler was started with, if it runs on this machine."""
    node = ray._private.worker.global_worker.node
    logs = node.get_logs_dir_path() if node else ""  # A Ray Client has no node.
    for process in psutil.process_iter(["cmdline", "cwd"]):
        options = dict(word.partition("=")[::2] for word in process.info["cmdline"] or ())
        if options.get("--logs-dir") == logs and (file := options.get("--autoscaling-config")):
            return read_yaml(Path(process.info["cwd"] or "") / Path(file).expanduser())
    return {}
