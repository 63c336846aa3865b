"""The second stage and the model, for several requests at once. Their pictures share batches."""

import asyncio
import threading
from collections.abc import AsyncGenerator, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import aclosing
from dataclasses import replace
from queue import SimpleQueue

from adsray.analysis.analyzer import analyze_ad
from adsray.core.errors import VideoError
from adsray.core.results import Failure, Result
from adsray.features.prepare import Prepared
from adsray.features.stages import EncodeStage
from adsray.model.model import Model
from adsray.serving.decoding import Decode, Progress
from adsray.serving.jobs import Answer, Job
from adsray.serving.plans import Plan, identity_of, plans_for
from adsray.serving.stopwatch import Stopwatch

_MOST_AT_ONCE = 256
"""A request's thread mostly waits, for the decoder or for the encoders. Serve sets the real limit."""


class Inferring:
    def __init__(self, model: Model, decode: Decode, threads: int) -> None:
        model.recipe.check_it_can_read_videos()
        self.identity = identity_of(model)
        self.working_on = 0
        """Requests that have had their turn at a decoder. Those that wait for one are no load here."""
        self.crashes_in_a_row = 0
        self._plans = plans_for(model)
        self._decode = decode
        self._stage = EncodeStage(model.recipe, threads)
        self._stage.load(model.recipe.keys)
        self._pool = ThreadPoolExecutor(_MOST_AT_ONCE, thread_name_prefix="request")
        self._model_lock = threading.Lock()

    async def answer(self, job: Job) -> Answer:
        watch = Stopwatch()
        try:
            result = await self._result(job, watch)
        except VideoError as error:
            result = Failure.of(job.name, error)
        return Answer(result, self.identity.id, watch.seconds_by_stage)

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
        self._stage.close()

    async def _result(self, job: Job, watch: Stopwatch) -> Result:
        if not (plan := self._plans.get(job.wanted)):
            raise VideoError("missing_part", f"the model was not trained for {job.wanted}")
        async with aclosing(self._decode(job.video, plan.order, plan.model.recipe.reader)) as stream:
            await anext(stream)
            watch.end("queue")
            inbox = _Inbox()
            analysing = asyncio.wrap_future(self._pool.submit(self._analyze, job, plan, inbox, watch))
            self.working_on += 1
            try:
                await inbox.fill(stream)
                watch.end("decode")
                inbox.close()
                return await analysing
            finally:
                self.working_on -= 1
                analysing.cancel()
                inbox.abandon()

    def _analyze(self, job: Job, plan: Plan, inbox: "_Inbox", watch: Stopwatch) -> Result:
        try:
            features = plan.features(self._stage, inbox)
        except (RuntimeError, MemoryError) as error:  # How the runtimes fail, as when a GPU is full.
            self.crashes_in_a_row += 1
            raise VideoError("crashed", f"encoding failed with {error!r}") from error
        self.crashes_in_a_row = 0
        watch.end("encode")
        with self._model_lock:  # It sets the number of torch's threads.
            result = analyze_ad(job.name, replace(features, description=job.description), plan.model)
        watch.end("model")
        return result


class _Inbox:
    """Takes what the decoder sends from the event loop to the request's thread."""

    def __init__(self) -> None:
        self._items: SimpleQueue[Prepared | None] = SimpleQueue()
        self._abandoned = False

    async def fill(self, stream: AsyncGenerator[Progress, None]) -> None:
        async for progress in stream:
            if isinstance(progress, VideoError):
                raise progress
            for item in progress:
                self._items.put(item)

    def close(self) -> None:
        self._items.put(None)

    def abandon(self) -> None:
        self._abandoned = True
        self.close()

    def __iter__(self) -> Iterator[Prepared]:
        while (item := self._items.get()) is not None and not self._abandoned:
            yield item
        if self._abandoned:
            raise CancelledError
