"""The endpoint on Ray Serve."""

import ipaddress
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import ray
from fastapi import FastAPI
from ray import serve
from ray._common.network_utils import build_address
from ray._common.tls_utils import add_port_to_grpc_server
from ray.serve._private import replica

from adsray.core import storage
from adsray.core.config import Section
from adsray.core.errors import AdsrayError, UsageError
from adsray.distributed.capacity import capacity
from adsray.distributed.cluster import ray_running
from adsray.distributed.endpoint import create_app
from adsray.features.runtime import usable_threads
from adsray.model.analyzer import Analyzer
from adsray.model.model import Model

APP_NAME = "adsray"
KEY_VARIABLE = "ADSRAY_API_KEY"


@serve.deployment(max_ongoing_requests=16, max_queued_requests=64)
@serve.ingress()
class Endpoint:
    def __init__(self, model: Model | str, api_key: str | None = None) -> None:
        self._api_key = api_key or os.environ.get(KEY_VARIABLE)
        _check_guarded(_proxy_address()[0], self._api_key)
        _keep_replica_on_its_nodes_address()
        loaded = Model.load(model) if isinstance(model, str) else model
        self._analyzer = Analyzer(loaded, usable_threads())
        self._analyzer.extractor.load(loaded.recipe.keys)

    def __serve_build_asgi_app__(self) -> FastAPI:
        return create_app(self._analyzer, self._api_key)


def _keep_replica_on_its_nodes_address() -> None:
    """Left alone, a replica opens its internal port on every interface, even when Ray is on loopback."""
    address = build_address(ray.util.get_node_ip_address(), 0)
    replica.add_port_to_grpc_server = lambda server, _: add_port_to_grpc_server(server, address)


class Arguments(Section):
    model: str


def application(arguments: Arguments) -> Any:
    """What the config files in serve/ import."""
    return Endpoint.bind(arguments.model)  # type: ignore[attr-defined]


@contextmanager
def serving(model: storage.Address, host: str, port: int) -> Iterator[str]:
    """The endpoint's URL, while it answers."""
    api_key = os.environ.get(KEY_VARIABLE)
    _check_guarded(host, api_key)
    loaded = Model.load(model)
    loaded.recipe.check_it_can_read_videos()
    with ray_running():
        _start_proxy(host, port)
        resources = {"num_cpus": 1, "num_gpus": min(capacity().gpus, 1)}
        endpoint = Endpoint.options(ray_actor_options=resources).bind(loaded, api_key)  # type: ignore[attr-defined]
        try:
            serve.run(endpoint, name=APP_NAME, logging_config={"log_level": "WARNING"})
            yield f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        finally:
            serve.delete(APP_NAME)


def _start_proxy(host: str, port: int) -> None:
    logging.getLogger("ray.serve").setLevel(logging.ERROR)
    try:
        serve.start(http_options={"host": host, "port": port}, logging_config={"log_level": "WARNING"})
    except Exception as error:
        raise AdsrayError(f"Ray Serve cannot listen on {host}:{port}: {error}") from error
    if (found := _proxy_address()) != (host, port):
        raise UsageError(f"Ray Serve already runs on this cluster, with --host {found[0]} --port {found[1]}")
    if APP_NAME in serve.status().applications:
        raise UsageError("this cluster already serves adsray. `serve deploy` changes its model")


def _proxy_address() -> tuple[str, int]:
    client: Any = serve.context._get_global_client()
    return client.http_config.host, client.http_config.port


def _check_guarded(host: str, api_key: str | None) -> None:
    if not api_key and not _is_loopback(host):
        raise UsageError(f"other machines can reach {host}, so set {KEY_VARIABLE} to a secret first")


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
