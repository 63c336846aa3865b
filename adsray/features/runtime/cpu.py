"""Runs networks on a CPU with OpenVINO: in int8 on x86 where a network allows it, else in bf16 or fp32.

A network is converted once, and compiled once for each kind of CPU. Both results are cached, so a
later process maps one file into memory, and imports neither PyTorch nor `transformers` for it.
"""

import functools
import os
import platform
import sys
import threading
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from adsray.core.arrays import Floats
from adsray.core.errors import AdsrayError
from adsray.core.progress import say
from adsray.features.runtime.hub import digest, made_once
from adsray.features.runtime.int8 import quantize

Forward = Callable[..., Floats]
_ON_X86 = platform.machine().lower() in ("x86_64", "amd64")


class Network(NamedTuple):
    """A frozen PyTorch network that is built only if it has to be."""

    source: str
    key: str
    build: Callable[[], Any]
    example: Sequence[NDArray[Any]]
    free_axes: int = 0
    """Inputs will be shaped like `example`, but for this many first axes."""
    allow_int8: bool = False
    """For a Transformer with no free axes."""


def import_openvino() -> Any:
    # OpenVINO reports its own import over the network, unless this module cannot be imported.
    sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]
    import openvino

    return openvino


def on_cpu(network: Network, threads: int) -> Forward:
    """Up to `threads` threads may call the result at once."""
    openvino, file = import_openvino(), _compiled(network)
    try:
        mapped = openvino.Tensor(np.memmap(file, mode="c"), shared_memory=True)
        return _Forward(openvino.Core().import_model(mapped, "CPU", _settings(threads)), mapped)
    except (RuntimeError, ValueError) as error:
        raise AdsrayError(f"{file.parent} is damaged. Delete it, and adsray will make it again") from error


def compile_for_one_thread(model: Any) -> Forward:
    return _Forward(_compile(model))


class _Forward:
    def __init__(self, compiled: Any, weights: object = None) -> None:
        self._compiled = compiled
        self._local = threading.local()
        self._weights = weights  # OpenVINO reads them in place, and does not keep them alive.

    def __call__(self, *inputs: NDArray[Any]) -> Floats:
        if not hasattr(self._local, "request"):
            self._local.request = self._compiled.create_infer_request()
        return self._local.request.infer(list(map(np.ascontiguousarray, inputs)), share_inputs=True)[0]


def _settings(threads: int) -> dict[str, object]:
    # On Arm the default is fp16, which some networks overflow.
    precision = {} if _ON_X86 else {"INFERENCE_PRECISION_HINT": "f32"}
    return {
        "NUM_STREAMS": threads,
        "INFERENCE_NUM_THREADS": threads,
        "ENABLE_CPU_PINNING": False,
        **precision,
    }


def _compile(model: Any) -> Any:
    return import_openvino().Core().compile_model(model, "CPU", _settings(threads=1))


def _compiled(network: Network) -> Path:
    int8 = network.allow_int8 and _ON_X86
    version = import_openvino().__version__.partition("-")[0]
    name = f"openvino/{network.key}-{'u8i7' if int8 else 'float'}-{network.free_axes}-{version}"

    def export(folder: Path) -> None:
        say(f"Preparing {network.source} for this CPU. That is done once.")
        converted = made_once(name, lambda target: _convert(network, target / "model.xml", int8=int8))
        (folder / "model.blob").write_bytes(_compile(converted / "model.xml").export_model().getbuffer())

    ceiling = os.environ.get("ONEDNN_MAX_CPU_ISA") or os.environ.get("DNNL_MAX_CPU_ISA")
    return made_once(f"{name}-{digest(ceiling, *sorted(_abilities()))[:8]}", export) / "model.blob"


def _convert(network: Network, file: Path, *, int8: bool) -> None:
    import torch

    openvino, free = import_openvino(), network.free_axes
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        model = openvino.convert_model(
            network.build(),
            example_input=tuple(map(torch.from_numpy, network.example)),
            input=[[-1] * free + list(array.shape[free:]) for array in network.example],
        )
    if int8:
        quantize(model, openvino.opset13)
    openvino.save_model(model, file, compress_to_fp16=not int8)


@functools.cache
def _abilities() -> frozenset[str]:
    """The CPU's instruction sets. PyTorch knows them everywhere, but takes a second to import."""
    if sys.platform == "linux":
        with Path("/proc/cpuinfo").open() as facts:
            listed = next((line for line in facts if line.startswith(("flags", "Features"))), "")
        return frozenset(listed.split())
    import torch

    return frozenset(name for name, has in torch.cpu.get_capabilities().items() if has is True)
