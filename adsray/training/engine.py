"""Starts a DeepSpeed engine: in the process group that Ray Train made, or in one of its own."""

import functools
import importlib.util
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any

import torch
from torch import distributed, nn

from adsray.core.errors import AdsrayError
from adsray.training.config import EngineConfig

MAX_GRADIENT_NORM = 5.0


@contextmanager
def running_engine(
    network: nn.Module,
    optimizer: torch.optim.Optimizer,
    scheduler: torch.optim.lr_scheduler.LRScheduler,
    config: EngineConfig,
) -> Iterator[Any]:
    deepspeed = _import_deepspeed()
    if not distributed.is_initialized():
        _join_group_of_one(deepspeed.get_accelerator().communication_backend_name())
    settings = {
        # The loop makes the batches. DeepSpeed uses this number only for its throughput log.
        "train_micro_batch_size_per_gpu": 1,
        "gradient_clipping": MAX_GRADIENT_NORM,
        "zero_optimization": {"stage": config.zero_stage},
        "torch_autocast": {"enabled": config.precision == "bf16", "dtype": "bfloat16"},
    }
    engine, *_ = deepspeed.initialize(
        model=network, optimizer=optimizer, lr_scheduler=scheduler, config=settings
    )
    # Alone and without ZeRO, averaging the gradients would only copy them there and back.
    engine.enable_backward_allreduce = bool(config.zero_stage) or distributed.get_world_size() > 1
    try:
        yield engine
    finally:
        engine.destroy()


def check_training_is_possible() -> None:
    if importlib.util.find_spec("deepspeed") is None:
        raise AdsrayError("training needs DeepSpeed, which installs on Linux only")


@functools.cache
def _import_deepspeed() -> Any:
    if not torch.cuda.is_available():
        os.environ.setdefault("DS_ACCELERATOR", "cpu")  # Or it warns that it found no other.
    with redirect_stdout(sys.stderr):  # Its logger keeps the stream that it finds on import.
        import deepspeed
    # Otherwise it compiles an op for exchanges between CPU ranks, which takes g++ and a minute.
    deepspeed.ops.__compatible_ops__ = {}
    return deepspeed


def _join_group_of_one(backend: str) -> None:
    os.environ["LOCAL_RANK"] = "0"
    # Even a group of one listens for peers, by default on the address of the host's name.
    os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")
    os.environ.setdefault("NCCL_SOCKET_IFNAME", "lo")
    distributed.init_process_group(backend, store=distributed.HashStore(), rank=0, world_size=1)
