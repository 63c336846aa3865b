"""The three deployments' replicas: what joins the app, the two stages and Ray.

Each imports its stage late, so that only Inference loads torch.
"""

from __future__ import annotations

import asyncio
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing, suppress
from functools import partial
from typing import TYPE_CHECKING, Any

import ray
from fastapi import FastAPI
from ray import serve
from ray._common.network_utils import build_address
from ray._common.tls_utils import add_port_to_grpc_server
from ray.exceptions import ObjectLostError, RayActorError
from ray.serve._private import replica
from ray.serve.exceptions import BackPressureError, DeploymentUnavailableError
from ray.util.metrics import Counter, Gauge, Histogram

from adsray.core.errors import VideoError
from adsray.distributed.serve import proxy, scaling
from adsray.features.runtime import usable_threads
from adsray.serving.app import create_app
from adsray.serving.backend import AnalysisRequest, Answer, Chunk, Video
from adsray.serving.errors import REPLICA_LOST
from adsray.serving.schemas import Identity
from adsray.serving.settings import Settings, check_guarded, key_in_environment

if TYPE_CHECKING:
    from adsray.features.decoding import Needs
    from adsray.model.model import Model
    from adsray.serving.decoding import Piece

_SECONDS = [0.01, 0.03, 0.1, 0.3, 1, 2, 4, 8, 15, 30, 60, 120, 300, 600]
_GONE = (RayActorError, ObjectLostError, DeploymentUnavailableError, BackPressureError)


class Decoder:
    def __init__(self) -> None:
        from adsray.serving.decoding import DecoderPool

        _listen_on_node_address()
        self._decoders = DecoderPool(_threads())

    async def decode(self, video: Video, needs: Needs) -> AsyncGenerator[Piece, None]:
        async with aclosing(self._decoders.decode(video, needs)) as stream:
            async for piece in stream:
                yield piece


class Inference:
    def __init__(self, model: Model, decoder: Any) -> None:
        from adsray.serving.inference import Predictor

        _listen_on_node_address()
        self._decoder = decoder.options(stream=True)
        self._predictor = Predictor(model, self._decode, _threads())

    async def answer(self, request: AnalysisRequest) -> Answer | None:
        """None if the decoder was lost."""
        with suppress(*_GONE):
            return await self._predictor.answer(request)
        return None

    async def identity(self) -> Identity:
        return self._predictor.identity

    async def check_health(self) -> None:
        """After some of CUDA's errors, only a new process can use the GPU again."""
        if self._predictor.crashes_in_a_row >= 3:
            raise RuntimeError("encoding fails for every video")

    async def record_autoscaling_stats(self) -> dict[str, float]:
        return {scaling.LOAD: self._predictor.working_on}

    async def _decode(self, video: Video, needs: Needs) -> AsyncGenerator[Piece, None]:
        stream = self._decoder.decode.remote(video, needs)
        try:
            async for piece in stream:
                yield piece
        except (asyncio.CancelledError, GeneratorExit):
            stream.cancel()
            raise


class Endpoint:
    def __init__(self, settings: Settings, inference: Any, key: str | None) -> None:
        key = key or key_in_environment()
        check_guarded(proxy.proxy_address()[0], key)
        _listen_on_node_address()
        self._app = create_app(_RayBackend(inference), settings, key)

    def __serve_build_asgi_app__(self) -> FastAPI:
        return self._app


class Metrics:
    """For Prometheus, beside Serve's own counts of requests by route and status."""

    def __init__(self) -> None:
        self._depth = Gauge("adsray_queue_depth", "Videos being uploaded, waiting or being analysed")
        self._answers = Counter("adsray_answers", "Videos answered", tag_keys=("outcome", "model"))
        self._stages = Histogram("adsray_stage_seconds", "Time in each stage", _SECONDS, tag_keys=("stage",))

    def record_queue_depth(self, videos: int) -> None:
        self._depth.set(videos)

    def record_answer(self, outcome: str, model_id: str, seconds_by_stage: Mapping[str, float]) -> None:
        self._answers.inc(tags={"outcome": outcome, "model": model_id})
        for stage, seconds in seconds_by_stage.items():
            self._stages.observe(seconds, {"stage": stage})


class _RayBackend(Metrics):
    """The app's backend."""

    def __init__(self, inference: Any) -> None:
        super().__init__()
        self._inference = inference

    def keep(self, content: bytes) -> Chunk:
        return partial(_fetched, ray.put(content))

    async def answer(self, request: AnalysisRequest) -> Answer:
        return await self._ask("answer", request)

    async def identity(self) -> Identity:
        return await self._ask("identity")

    async def is_ready(self) -> bool:
        # The controller is asked, since a probe through the replicas would wait behind the videos.
        status: Any = await asyncio.to_thread(serve.status)
        deployments = status.applications[self._inference.app_name].deployments.values()
        return all(deployment.replica_states.get("RUNNING") for deployment in deployments)

    async def _ask(self, method: str, *arguments: object) -> Any:
        """Twice at most: it may be this very request that ends the replicas."""
        for _ in range(2):
            with suppress(*_GONE):
                if reply := await _cancellable(getattr(self._inference, method).remote(*arguments)):
                    return reply
        raise VideoError(*REPLICA_LOST)


async def _cancellable(response: Any) -> Any:
    """Serve cancels the call when the client leaves, but not when `timeout_s` runs out."""
    try:
        return await response
    except asyncio.CancelledError:
        response.cancel()
        raise


def _fetched(reference: ray.ObjectRef[bytes]) -> bytes:
    return ray.get(reference)


def _threads() -> int:
    """The CPUs that the replica reserves. With less than one, it shares those that Ray has on its node.

    Ray counts those by the container's limit.
    """
    context = ray.get_runtime_context()
    reserved = context.get_assigned_resources().get("CPU", 0)
    if reserved >= 1:
        return int(reserved)
    [node] = (node for node in ray.nodes() if node["NodeID"] == context.get_node_id())
    return max(min(int(node["Resources"].get("CPU", 0)), usable_threads(), scaling.MOST_THREADS), 1)


def _listen_on_node_address() -> None:
    """Left alone, a replica opens its internal port on every interface, even when Ray is on loopback."""
    address = build_address(ray.util.get_node_ip_address(), 0)
    replica.add_port_to_grpc_server = lambda server, _: add_port_to_grpc_server(server, address)
