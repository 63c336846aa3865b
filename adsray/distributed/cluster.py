"""Joins the Ray cluster that the environment names, or starts a private one on this machine."""

import logging
import os
import secrets
import site
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

import ray
from ray._private import ray_constants

from adsray.core.errors import AdsrayError
from adsray.core.outages import reporting_full_disk
from adsray.core.progress import say

_ON_LOOPBACK = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Despite its name, this binds Ray to 127.0.0.1 on Linux too.
    "RAY_USAGE_STATS_ENABLED": "0",
    "GLOO_SOCKET_IFNAME": "lo",
    "NCCL_SOCKET_IFNAME": "lo",
}


def cluster_address() -> str | None:
    address = os.environ.get("RAY_ADDRESS")
    return None if address in ("", "local") else address


@contextmanager
def ray_running() -> Iterator[None]:
    """Ray is connected inside. A connection that the caller made is used, and left open."""
    if ray.is_initialized():
        yield
    elif address := cluster_address():
        with _connect(f"cannot join the Ray cluster at {address}", logging_level=logging.WARNING):
            yield
    else:
        say("Starting Ray on this machine. To use a cluster, set RAY_ADDRESS.")
        with _embedded():
            yield


def _connect(complaint: str, **options: Any) -> Any:
    try:
        with (
            reporting_full_disk(),
            # Ray would take over SIGTERM, in Python and in C++, and abort before anything is saved.
            patch("ray._private.utils.set_sigterm_handler"),
            patch.object(ray_constants, "RAY_DISABLE_FAILURE_SIGNAL_HANDLER", True),
        ):
            return ray.init(log_to_driver=False, **options)
    except Exception as error:  # A start that times out raises a bare `Exception`.
        ray.shutdown()
        raise AdsrayError(f"{complaint}: {error}") from error


@contextmanager
def _embedded() -> Iterator[None]:
    """Ray on loopback, which calls nobody and leaves the user's home folder alone.

    A head probes the clouds' metadata addresses unless its home holds a bootstrap file. So Ray's
    own processes get a scratch home with that file, and the workers, whose caches are the user's,
    get the real one back.
    """
    if "RAY_AUTH_TOKEN_PATH" not in os.environ:
        # Or Ray would save one in the home folder. It keeps the first that it sees, so this one stays.
        os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex(32))
    home = str(Path.home())
    log_level = os.environ.get("RAY_BACKEND_LOG_LEVEL", "fatal")  # Its "errors" include routine notices.
    was_clustered, ray_constants.ENABLE_RAY_CLUSTER = ray_constants.ENABLE_RAY_CLUSTER, False
    try:
        with tempfile.TemporaryDirectory(prefix="adsray-") as scratch, environment(**_ON_LOOPBACK):
            Path(scratch, "ray_bootstrap_config.yaml").write_text("{}")
            user_packages = site.getuserbase()
            with environment(
                HOME=scratch,
                USERPROFILE=scratch,
                PYTHONUSERBASE=user_packages,
                RAY_BACKEND_LOG_LEVEL=log_level,
            ):
                connection = _connect(
                    "Ray did not start. If this machine is busy or short of memory or disk, try again",
                    address="local",
                    include_dashboard=False,
                    logging_level=logging.ERROR,
                    runtime_env={"env_vars": {"HOME": home, "USERPROFILE": home}},
                )
            with connection:
                yield
    finally:
        ray_constants.ENABLE_RAY_CLUSTER = was_clustered


@contextmanager
def environment(**variables: str) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in variables}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value
