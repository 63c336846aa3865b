"""Lets the pictures of several videos share a batch."""

import threading
from collections import deque
from concurrent.futures import Executor, Future
from typing import NamedTuple

import numpy as np

from adsray.core.arrays import Floats, Pixels
from adsray.features.runtime.cpu import Forward


class _Waiting(NamedTuple):
    pictures: Pixels
    vectors: Future[Floats]


class Batcher:
    """A worker that comes free takes as much of what waits as fits a batch. Nothing waits for company."""

    def __init__(self, forward: Forward, workers: Executor, batch_size: int) -> None:
        self._forward = forward
        self._workers = workers
        self._batch_size = batch_size
        self._waiting: deque[_Waiting] = deque()
        self._lock = threading.Lock()

    def submit(self, pictures: Pixels) -> Future[Floats]:
        waiting = _Waiting(pictures, Future())
        self._waiting.append(waiting)
        self._workers.submit(self._run_next)
        return waiting.vectors

    def _run_next(self) -> None:
        batch: list[_Waiting] = []
        room = self._batch_size
        with self._lock:
            while self._waiting and (not batch or len(self._waiting[0].pictures) <= room):
                batch.append(self._waiting.popleft())
                room -= len(batch[-1].pictures)
        if wanted := [each for each in batch if each.vectors.set_running_or_notify_cancel()]:
            self._run(wanted)

    def _run(self, batch: list[_Waiting]) -> None:
        """If a shared batch fails, each video tries alone, so that only the one at fault fails."""
        try:
            vectors = self._forward(np.concatenate([each.pictures for each in batch]))
        except Exception as error:
            if len(batch) == 1:
                batch[0].vectors.set_exception(error)
            else:
                for each in batch:
                    self._run([each])
        else:
            ends = np.cumsum([len(each.pictures) for each in batch])
            for each, its_own in zip(batch, np.split(vectors, ends[:-1]), strict=True):
                each.vectors.set_result(its_own)
