"""Runs a frozen network by the best path that the machine has.

That is PyTorch in half precision on a CUDA GPU, and OpenVINO on a CPU, which takes bf16 where the
CPU has it and fp32 elsewhere. The picture and sound encoders also use int8.
"""

from __future__ import annotations

import functools
import os
import sys
import tempfile
import threading
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from adsray.core import storage
from adsray.core.arrays import Floats
from adsray.features.int8 import cpu_is_fast_at_int8, quantize

if TYPE_CHECKING:
    from torch import nn

Forward = Callable[..., Floats]
MOST_THREADS = 8


def usable_threads() -> int:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min(cores, MOST_THREADS)


class Runtime:
    """Runs batches in the background, each on one core.

    Whole batches side by side are faster than one batch split over cores, do not stall when the
    decoder takes a core, and give the same numbers whatever the number of cores.
    """

    def __init__(self, threads: int) -> None:
        import torch

        self.on_gpu = torch.cuda.is_available()
        self._threads = 1 if self.on_gpu else threads
        self._pool = ThreadPoolExecutor(self._threads, thread_name_prefix="encode")

    def load(
        self,
        key: str,
        build: Callable[[], nn.Module],
        example: Sequence[NDArray[Any]],
        *,
        free_axes: int = 1,
        allow_int8: bool = False,
    ) -> Callable[..., Future[Floats]]:
        """Inputs will be shaped like `example`, but for their first `free_axes` axes."""
        if self.on_gpu:
            forward = _on_gpu(build())
        else:
            file = _converted(key, build, example, free_axes, int8=allow_int8 and cpu_is_fast_at_int8())
            forward = compile_for_cpu(file, self._threads)
        submit = functools.partial(self._pool.submit, forward)
        submit(*example).result()  # Weights are laid out for the device only on the first call.
        return submit

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)


def _on_gpu(network: nn.Module) -> Forward:
    import torch

    network.cuda()

    def forward(*inputs: NDArray[Any]) -> Floats:
        with torch.inference_mode(), torch.autocast("cuda", torch.float16):
            return network(*(torch.tensor(array, device="cuda") for array in inputs)).float().cpu().numpy()

    return forward


def import_openvino() -> Any:
    # OpenVINO reports its own import over the network, unless this module cannot be imported.
    sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]
    import openvino

    return openvino


def compile_for_cpu(model: Any, threads: int) -> Forward:
    """`model` is an OpenVINO model or its file. Up to `threads` threads may call the result at once."""
    settings = {"NUM_STREAMS": threads, "INFERENCE_NUM_THREADS": threads, "ENABLE_CPU_PINNING": False}
    compiled = import_openvino().Core().compile_model(model, "CPU", settings)
    local = threading.local()

    def forward(*inputs: NDArray[Any]) -> Floats:
        if not hasattr(local, "request"):
            local.request = compiled.create_infer_request()
        return local.request.infer([np.ascontiguousarray(array) for array in inputs], share_inputs=True)[0]

    return forward


def _converted(
    key: str, build: Callable[[], nn.Module], example: Sequence[NDArray[Any]], free_axes: int, *, int8: bool
) -> Path:
    """The network in OpenVINO's format. One process converts it, once, for all that come later."""
    import torch

    openvino = import_openvino()
    name = f"{key}-{'int8' if int8 else 'float'}-{openvino.__version__.partition('-')[0]}"
    folder = storage.cache_folder() / "openvino" / name
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not folder.exists():
            with warnings.catch_warnings(action="ignore"), torch.no_grad():
                model = openvino.convert_model(
                    build(),
                    example_input=tuple(map(torch.from_numpy, example)),
                    input=[[-1] * free_axes + list(array.shape[free_axes:]) for array in example],
                )
            if int8:
                quantize(model, openvino.opset13)
            with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                openvino.save_model(model, Path(scratch, "done", "model.xml"), compress_to_fp16=not int8)
                Path(scratch, "done").rename(folder)
    return folder / "model.xml"
