"""What the endpoint needs of Serve, and has no public way to."""

from typing import Any

import ray
from ray import serve
from ray._common.network_utils import build_address
from ray._common.tls_utils import add_port_to_grpc_server
from ray.serve._private import replica


def keep_replica_on_its_nodes_address() -> None:
    """Left alone, a replica opens its internal port on every interface, even when Ray is on loopback."""
    address = build_address(ray.util.get_node_ip_address(), 0)
    replica.add_port_to_grpc_server = lambda server, _: add_port_to_grpc_server(server, address)


def proxy_address() -> tuple[str, int]:
    """Where Serve really listens, whatever the latest config says."""
    client: Any = serve.context._get_global_client()
    return client.http_config.host, client.http_config.port
