"""The pipeline's second stage and the model, for several requests at once."""

import asyncio
import hashlib
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from dataclasses import replace
from typing import NamedTuple

import safetensors.torch

from adsray.analysis.analyzer import analyze_ad
from adsray.core.errors import VideoError
from adsray.core.results import Failure, Result
from adsray.features.decoding import Decoded
from adsray.features.pipeline import Pipeline
from adsray.model.model import Model
from adsray.serving.backend import AnalysisRequest, Answer, Stopwatch, Task
from adsray.serving.decoding import Decode
from adsray.serving.schemas import Identity

_MOST_AT_ONCE = 256
"""A request's thread mostly waits for the encoders. Serve sets the real limit."""


class _Route(NamedTuple):
    """The part of the model that a route uses, and the names of the features that this reads."""

    model: Model
    features: set[str]


class Predictor:
    def __init__(self, model: Model, decode: Decode, threads: int) -> None:
        model.recipe.check_it_can_read_videos()
        self.identity = identity_of(model)
        self.working_on = 0
        """Requests that have had their turn at a decoder. Those that wait for one are no load here."""
        self.crashes_in_a_row = 0
        self._routes = _routes(model)
        self._decode = decode
        self._pipeline = Pipeline(model.recipe, threads)
        self._pipeline.warm_up_encoders(model.recipe.keys)
        self._pool = ThreadPoolExecutor(_MOST_AT_ONCE, thread_name_prefix="request")
        self._model_lock = threading.Lock()

    async def answer(self, request: AnalysisRequest) -> Answer:
        watch = Stopwatch()
        try:
            result = await self._result(request, watch)
        except VideoError as error:
            result = Failure.of(request.name, error)
        return Answer(result, self.identity.id, watch.seconds_by_stage)

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
        self._pipeline.close()

    async def _result(self, request: AnalysisRequest, watch: Stopwatch) -> Result:
        if not (route := self._routes.get(request.task)):
            raise VideoError("missing_part", f"the model was not trained for {request.task}")
        async with aclosing(self._decode(request.video, self._pipeline.needs(route.features))) as stream:
            await anext(stream)
            watch.end("queue")
            self.working_on += 1
            try:
                pieces = []
                async for piece in stream:
                    if isinstance(piece, VideoError):
                        raise piece
                    pieces.append(piece)
                watch.end("decode")
                analysing = self._pool.submit(self._analyze, request, route, Decoded.joined(pieces), watch)
                return await asyncio.wrap_future(analysing)
            finally:
                self.working_on -= 1

    def _analyze(self, request: AnalysisRequest, route: _Route, decoded: Decoded, watch: Stopwatch) -> Result:
        try:
            ad = route.model.recipe.assemble(
                dict(self._pipeline.compute(request.name, decoded, route.features))
            )
        except VideoError:
            self.crashes_in_a_row += 1
            raise
        self.crashes_in_a_row = 0
        watch.end("encode")
        with self._model_lock:  # It sets the number of torch's threads.
            result = analyze_ad(request.name, replace(ad, description=request.description), route.model)
        watch.end("model")
        return result


def _routes(model: Model) -> dict[Task, _Route]:
    routes: dict[Task, _Route] = {"analysis": _Route(model, set(model.recipe.keys))}
    if model.structure:
        routes["structure"] = _Route(replace(model, interest=None), set(model.recipe.keys))
    if rater := model.interest:
        read = tuple(encoder for encoder in model.recipe.encoders if encoder.name in rater.encoders)
        # Captions and speech are most of the work, and only the paper's model reads them.
        heard = {"enabled": bool(rater.config.paper) and model.recipe.speech.enabled, "as_text": False}
        recipe = model.recipe.model_copy(
            update={"encoders": read, "speech": model.recipe.speech.model_copy(update=heard)}
        )
        features = recipe.keys.keys() - ([] if rater.config.paper else ["captions"])
        routes["interestingness"] = _Route(Model(recipe, interest=rater), features)
    return routes


def identity_of(model: Model) -> Identity:
    encoders = {encoder.name: encoder.fingerprint for encoder in model.recipe.encoders}
    parts = {name: part for name in ("structure", "interest") if (part := getattr(model, name))}
    digest = hashlib.sha256(json.dumps(model.recipe.keys).encode())
    for part in parts.values():
        tensors, facts = part.state()
        digest.update(safetensors.torch.save(tensors) + json.dumps(facts, sort_keys=True).encode())
    tags = [tag.name for tag in model.structure.tags] if model.structure else []
    if model.own_tags:
        tags += model.own_tags.names
        digest.update(json.dumps(tags).encode() + model.own_tags.directions.tobytes())
    return Identity(
        id=digest.hexdigest()[:16], parts=list(parts), tags=tags, encoders=encoders, card=model.card
    )
