"""Runs a frozen network by the best path that the machine has: PyTorch on a CUDA GPU, else OpenVINO."""

import ctypes
import functools
import math
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from adsray.core.arrays import Floats
from adsray.features.runtime.cpu import Forward, Network, on_cpu


def usable_threads() -> int:
    """The cores that this process may use. A container's quota counts, which hides none of the host's."""
    if sys.platform != "linux":
        return os.cpu_count() or 1
    cores = len(os.sched_getaffinity(0))
    with suppress(OSError, ValueError):  # No cgroup, or its quota is "max".
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        return min(cores, math.ceil(quota / period))
    return cores


class Runtime:
    """Runs batches in the background, each on one core.

    Whole batches side by side are faster than one batch split over cores, do not stall when a
    decoder takes a core, and give the same numbers whatever the number of cores.
    """

    def __init__(self, threads: int) -> None:
        self.on_gpu = _has_gpu()
        self.threads = 1 if self.on_gpu else threads
        self._pool = ThreadPoolExecutor(self.threads, thread_name_prefix="encode")
        self._warm_ups: list[Callable[[], object]] = []

    def load(self, network: Network) -> Callable[..., Future[Floats]]:
        return functools.partial(self._pool.submit, self._forward(network))

    def load_batched(self, network: Network, gpu_batch: int) -> Callable[[Sequence[ArrayLike]], Floats]:
        """For a network with one input, whose example has one row. A CPU gains nothing from more at once."""
        return Batcher(self._forward(network), self._pool, gpu_batch if self.on_gpu else 1)

    def run(self, work: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        """Other work that fills a core takes its turn with the batches. It never keeps a GPU waiting."""
        task = functools.partial(work, *arguments, **options)
        return task() if self.on_gpu else self._pool.submit(task).result()

    def warm_up(self) -> None:
        """Weights are laid out for the device only on a network's first call."""
        while self._warm_ups:
            self._pool.submit(self._warm_ups.pop()).result()

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)

    def _forward(self, network: Network) -> Forward:
        forward = _on_gpu(network.build()) if self.on_gpu else on_cpu(network, self.threads)
        self._warm_ups.append(functools.partial(forward, *network.example))
        return forward


class Batcher:
    """Lets videos share a batch. A worker that comes free takes what waits, and nothing waits for company."""

    def __init__(self, forward: Forward, workers: Executor, batch_size: int) -> None:
        self._forward, self._workers, self._batch_size = forward, workers, batch_size
        self._waiting: deque[tuple[ArrayLike, Future[Floats]]] = deque()
        self._lock = threading.Lock()

    def __call__(self, rows: Sequence[ArrayLike]) -> Floats:
        outputs: list[Future[Floats]] = [Future() for _ in rows]
        with self._lock:
            self._waiting.extend(zip(rows, outputs, strict=True))
        try:
            for turn in [self._workers.submit(self._run_next) for _ in rows[:: self._batch_size]]:
                turn.result()
        except (
            CancelledError,
            RuntimeError,
        ):  # The workers are shut down, and others may count on our turns.
            with self._lock:
                while self._waiting:
                    self._waiting.pop()[1].cancel()
            raise
        return np.stack([output.result() for output in outputs])

    def _run_next(self) -> None:
        with self._lock:
            batch = [self._waiting.popleft() for _ in range(min(self._batch_size, len(self._waiting)))]
        if batch:
            self._run(batch)

    def _run(self, batch: list[tuple[ArrayLike, Future[Floats]]]) -> None:
        """If a batch fails, each row is tried alone, so that only the video at fault fails."""
        try:
            for vector, (_, output) in zip(
                self._forward(np.stack([row for row, _ in batch])), batch, strict=True
            ):
                output.set_result(vector)
        except Exception as error:
            if len(batch) == 1:
                batch[0][1].set_exception(error)
            else:
                for each in batch:
                    self._run([each])


def _has_gpu() -> bool:
    """Without NVIDIA's driver, there is no need to wait for PyTorch's import to be told so."""
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    import torch

    return torch.cuda.is_available()


def _on_gpu(network: Any) -> Forward:
    import torch

    network.cuda()

    def forward(*inputs: NDArray[Any]) -> Floats:
        with torch.inference_mode(), torch.autocast("cuda", torch.float16):
            return network(*(torch.tensor(array, device="cuda") for array in inputs)).float().cpu().numpy()

    return forward
