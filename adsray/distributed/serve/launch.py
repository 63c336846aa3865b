"""`adsray serve`: the application for as long as a block lasts."""

import logging
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import ray
from ray import serve

from adsray.core.errors import AdsrayError, UsageError
from adsray.distributed.cluster import cluster_address, ray_running
from adsray.distributed.serve.deployments import bound
from adsray.distributed.serve.proxy import CONTROLLER_OPTIONS, proxy_address
from adsray.serving.settings import APP_NAME, Settings, check_guarded, key_in_environment

_QUIET = {"log_level": "WARNING"}


@contextmanager
def serving(settings: Settings, host: str, port: int) -> Iterator[str]:
    """The endpoint's URL, while it answers."""
    from adsray.distributed.capacity import capacity

    key = key_in_environment()
    check_guarded(host, key)
    if not (cluster_address() or ray.is_initialized()):
        _check_free(host, port)
    model = settings.load_model()
    model.recipe.check_it_can_read_videos()
    with ray_running():
        _start_proxy(host, port)
        try:
            _run(bound(model, settings, key, **capacity()._asdict()))
            yield f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        finally:
            with suppress(TimeoutError):  # Requests in flight get a minute.
                serve.delete(APP_NAME)


def _check_free(host: str, port: int) -> None:
    """Serve would share the port with another Serve without a word, and each would get some requests."""
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        raise AdsrayError(f"cannot listen on {host}:{port}: {error}") from error


def _start_proxy(host: str, port: int) -> None:
    logging.getLogger("ray.serve").setLevel(logging.ERROR)
    try:
        serve.start(
            http_options={"host": host, "port": port},
            logging_config=_QUIET,
            controller_options=CONTROLLER_OPTIONS,
        )
    except Exception as error:
        raise AdsrayError(f"Ray Serve cannot listen on {host}:{port}: {error}") from error
    if (found := proxy_address()) != (host, port):
        raise UsageError(f"Ray Serve already runs on this cluster, with --host {found[0]} --port {found[1]}")
    if APP_NAME in serve.status().applications:
        raise UsageError("this cluster already serves adsray. `serve deploy` changes its model")


def _run(application: serve.Application) -> None:
    try:
        serve.run(application, name=APP_NAME, logging_config=_QUIET)
    except RuntimeError as error:
        raise AdsrayError(f"the endpoint did not start: {error}") from error
