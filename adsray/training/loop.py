"""The one training loop: a DeepSpeed engine, alone or as one rank of those that Ray Train has started."""

import functools
import importlib.util
import math
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import torch
from torch import distributed, nn
from torch.utils._pytree import tree_map_only

from adsray.core.errors import AdsrayError
from adsray.core.learning import Schedule
from adsray.training.checkpoints import Checkpoints, CheckpointStorage
from adsray.training.config import EngineConfig

WARM_UP_SHARE = 0.05
MAX_GRADIENT_NORM = 5.0


@dataclass(frozen=True)
class Loop:
    """The `Fit` that trains every network. `on_epoch` hears the epoch, their number and the loss."""

    config: EngineConfig = EngineConfig()  # noqa: RUF009  (frozen)
    on_epoch: Callable[[int, int, float], None] = lambda epoch, epochs, loss: None
    storage: CheckpointStorage | None = None

    def __call__(
        self,
        network: nn.Module,
        examples: Sequence[Any],
        collate: Callable[[list[Any], np.random.Generator], Any],
        schedule: Schedule,
        *,
        seed: int,
    ) -> list[float]:
        steps_per_epoch = math.ceil(len(examples) / schedule.batch_size)
        steps = max(schedule.epochs * steps_per_epoch, schedule.min_steps)
        steps = min(steps, schedule.max_steps or steps)
        epochs = math.ceil(steps / steps_per_epoch)

        with _deepspeed_engine(network.train(), *_adamw(network, schedule, steps), self.config) as engine:
            random = np.random.default_rng([seed, distributed.get_rank()])
            torch.manual_seed(int(random.integers(2**31)))
            saved = self.storage and Checkpoints(self.storage, self.config.checkpoint_every_s, engine, random)
            losses = saved.restore() if saved else []
            order = _shuffled_batches(len(examples), steps_per_epoch, seed)
            batches = islice(order, len(losses) * steps_per_epoch, steps)
            for epoch in range(len(losses) + 1, epochs + 1):
                shares = (_share(examples, batch) for batch in islice(batches, steps_per_epoch))
                step_losses = [_step(engine, collate(share, random), weight) for share, weight in shares]
                losses.append(_mean_over_ranks(step_losses))
                if saved and (epoch == epochs or saved.is_due()):
                    saved.save(losses)
                self.on_epoch(epoch, epochs, losses[-1])
        network.cpu().eval()
        return losses


def _share(examples: Sequence[Any], batch: list[int]) -> tuple[list[Any], float]:
    """This rank's examples, and the weight of their loss, given that gradients are averaged over ranks.

    A rank with no share still takes the step, with a weight of zero.
    """
    workers = distributed.get_world_size()
    share = batch[distributed.get_rank() :: workers]
    return [examples[index] for index in share or batch[:1]], len(share) * workers / len(batch)


def _shuffled_batches(count: int, per_epoch: int, seed: int) -> Iterator[list[int]]:
    random = np.random.default_rng(seed)
    while True:
        yield from (batch.tolist() for batch in np.array_split(random.permutation(count), per_epoch))


def _adamw(
    network: nn.Module, schedule: Schedule, steps: int
) -> tuple[torch.optim.Optimizer, torch.optim.lr_scheduler.LRScheduler]:
    def rate(step: int) -> float:
        if schedule.decay == "constant":
            return 1.0
        return min((step + 1) / (WARM_UP_SHARE * steps), (1 + math.cos(math.pi * step / steps)) / 2)

    trained = [parameter for parameter in network.parameters() if parameter.requires_grad]
    groups = [
        {"params": [each for each in trained if each.ndim > 1], "weight_decay": schedule.weight_decay},
        {"params": [each for each in trained if each.ndim <= 1], "weight_decay": 0.0},
    ]
    groups = [group for group in groups if group["params"]]
    optimizer = torch.optim.AdamW(groups, lr=schedule.learning_rate, fused=True)
    return optimizer, torch.optim.lr_scheduler.LambdaLR(optimizer, rate)


def _step(engine: Any, batch: Any, weight: float) -> torch.Tensor:
    if engine.device.type != "cpu":
        batch = tree_map_only(torch.Tensor, lambda tensor: tensor.to(engine.device), batch)
    loss = engine(batch) * weight
    engine.backward(loss)
    engine.step()
    return loss.detach()


def _mean_over_ranks(step_losses: list[torch.Tensor]) -> float:
    total = torch.stack(step_losses).float().mean()
    distributed.all_reduce(total)
    if not total.isfinite():
        raise AdsrayError("training diverged: the loss is not a number. Try a lower learning_rate.")
    return total.item() / distributed.get_world_size()


@contextmanager
def _deepspeed_engine(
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
