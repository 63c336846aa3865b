"""Runs a frozen network by the best path that the machine has: PyTorch on a CUDA GPU, else OpenVINO."""

import ctypes
import functools
import os
import sys
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from numpy.typing import NDArray

from adsray.core.arrays import Floats
from adsray.features.runtime.batching import Batcher
from adsray.features.runtime.cpu import Forward, Network, on_cpu

MOST_THREADS = 8


def usable_threads() -> int:
    if sys.platform == "linux":
        return min(len(os.sched_getaffinity(0)), MOST_THREADS)
    return min(os.cpu_count() or 1, MOST_THREADS)


class Runtime:
    """Runs batches in the background, each on one core.

    Whole batches side by side are faster than one batch split over cores, do not stall when the
    decoder takes a core, and give the same numbers whatever the number of cores.
    """

    def __init__(self, threads: int) -> None:
        self.on_gpu = _has_gpu()
        self._threads = 1 if self.on_gpu else threads
        self._pool = ThreadPoolExecutor(self._threads, thread_name_prefix="encode")
        self._warm_ups: list[Callable[[], Future[Floats]]] = []

    def load(self, network: Network, shared_batch: int = 0) -> Callable[..., Future[Floats]]:
        """Calls that wait together are joined, up to `shared_batch` rows. That takes a single input."""
        forward = _on_gpu(network.build()) if self.on_gpu else on_cpu(network, self._threads)
        submit = functools.partial(self._pool.submit, forward)
        self._warm_ups.append(functools.partial(submit, *network.example))
        return Batcher(forward, self._pool, shared_batch).submit if shared_batch else submit

    def warm_up(self) -> None:
        """Weights are laid out for the device only on a network's first call."""
        while self._warm_ups:
            self._warm_ups.pop()().result()

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)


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
