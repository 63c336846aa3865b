"""The Serve application. A file in serve/ may change any of these options."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ray import serve
from ray.serve.exceptions import RayServeException

from adsray.core.errors import AdsrayError
from adsray.distributed.serve.replicas import Decoder, Endpoint, Inference
from adsray.distributed.serve.scaling import MOST_THREADS, by_requests_in_work
from adsray.serving.errors import RETRY_AFTER_S
from adsray.serving.settings import Settings

if TYPE_CHECKING:
    from adsray.model.model import Model

_SHARE = 0.25
"""Of a CPU. The stages take turns at the same cores, and leave room for a new model's replicas."""


def application(arguments: dict[str, Any]) -> serve.Application:
    """What the files in serve/ import.

    The model is read here, once. One that cannot be read so changes nothing of what is running,
    and a replica that starts next week has the same model, whatever is at its address by then.
    """
    try:
        settings = Settings.of(arguments)
        return bound(settings.load_model(), settings)
    except AdsrayError as error:
        raise RayServeException(str(error)) from error  # Any other is tried four times, and buried.


def bound(
    model: Model, settings: Settings, key: str | None = None, *, cpus: int = 1, gpus: int = 0
) -> serve.Application:
    """It may grow to about so many CPUs and GPUs. Without a key, the nodes' environment gives it."""
    most_replicas = max(cpus // MOST_THREADS, 1)
    rolling: dict[str, Any] = {"max_surge_percent": 100, "graceful_shutdown_timeout_s": settings.timeout_s}
    decoder = serve.deployment(
        ray_actor_options={"num_cpus": _SHARE},
        max_ongoing_requests=2 * MOST_THREADS,
        autoscaling_config={"max_replicas": most_replicas, "target_ongoing_requests": MOST_THREADS},
        **rolling,
    )(Decoder)
    inference = serve.deployment(
        ray_actor_options={"num_cpus": _SHARE, "num_gpus": 0.5 if gpus else 0},
        max_ongoing_requests=128,
        autoscaling_config={
            "max_replicas": gpus or most_replicas,
            "target_ongoing_requests": MOST_THREADS * (4 if gpus else 1),
            "policy": {"policy_function": by_requests_in_work},
        },
        **rolling,
    )(Inference)
    endpoint = serve.deployment(
        ray_actor_options={"num_cpus": 0},
        # `Admission` bounds the queue. Serve's bound would keep health checks waiting behind the videos.
        max_ongoing_requests=10_000,
        max_queued_requests=1000,
        backpressure_config={"status_code": 429, "retry_after_s": RETRY_AFTER_S},
        **rolling,
    )(serve.ingress()(Endpoint))
    return endpoint.bind(settings, inference.bind(model, decoder.bind()), key)
