"""Training on a cluster: what it asks for, and the loop on several workers under Ray Train."""

import tempfile
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import ray
import torch
from ray.exceptions import RayTaskError
from ray.train import FailureConfig, RunConfig, ScalingConfig
from ray.train.torch import TorchTrainer
from torch import nn

from adsray.core.errors import AdsrayError, UsageError
from adsray.core.learning import Fit, Schedule
from adsray.distributed.capacity import capacity
from adsray.distributed.cluster import ray_running
from adsray.model.model import Model
from adsray.training.config import Config, EngineConfig
from adsray.training.dataset import Dataset
from adsray.training.loop import Loop
from adsray.training.tasks import train_model

TRIALS_PER_GPU = 4
_TRIAL_BYTES = 2**30


def trial_resources(engine: EngineConfig) -> tuple[dict[str, float], int]:
    """What one trial asks for, and how many can run at once."""
    cpus, gpus = capacity()
    if engine.workers > 1:  # Such a trial only waits for its workers, so it leaves them the cores.
        return {"CPU": 0, "memory": _TRIAL_BYTES}, max((gpus or cpus) // engine.workers, 1)
    if gpus:
        return {"CPU": 1, "GPU": 1 / TRIALS_PER_GPU, "memory": _TRIAL_BYTES}, min(gpus * TRIALS_PER_GPU, cpus)
    return {"CPU": 1, "memory": _TRIAL_BYTES}, cpus


def train_on_ray(start: Model, dataset: Dataset, config: Config, seed: int) -> Model:
    """As a task, because the driver may sit on a head node that is not meant for work."""
    with ray_running():
        resources, _ = trial_resources(config.engine)
        train = ray.remote(train_model).options(num_cpus=resources["CPU"], num_gpus=resources.get("GPU", 0))
        try:
            return ray.get(train.remote(start, dataset, config, seed, fit_for(config.engine)))
        except RayTaskError as error:
            raise error.cause if isinstance(error.cause, AdsrayError) else error from None


def fit_for(engine: EngineConfig) -> Fit:
    if engine.workers == 1:
        return Loop(engine)
    cpus, gpus = capacity()
    if engine.workers > (gpus or cpus):
        have = f"{gpus} GPUs" if gpus else f"{cpus} CPUs"
        raise UsageError(f"engine.workers is {engine.workers}, and the cluster can have {have}")
    return LoopOnWorkers(engine, use_gpu=gpus > 0)


@dataclass(frozen=True)
class LoopOnWorkers:
    """A `Fit` that sends the network to the workers and takes the trained weights back."""

    engine: EngineConfig
    use_gpu: bool

    def __call__(
        self,
        network: nn.Module,
        examples: Sequence[Any],
        collate: Callable[[list[Any], np.random.Generator], Any],
        schedule: Schedule,
        *,
        seed: int,
    ) -> list[float]:
        lesson = ray.put((network, examples, collate, schedule))
        with tempfile.TemporaryDirectory(prefix="adsray-") as scratch:
            result: Any = TorchTrainer(
                _train_one_rank,
                train_loop_config={"lesson": lesson, "engine": self.engine, "seed": seed},
                scaling_config=ScalingConfig(num_workers=self.engine.workers, use_gpu=self.use_gpu),
                run_config=RunConfig(
                    name=f"adsray-train-{uuid.uuid4().hex[:8]}",
                    storage_path=scratch,
                    failure_config=FailureConfig(max_failures=3),
                ),
            ).fit()
        if isinstance(result.return_value, AdsrayError):
            raise result.return_value
        weights, losses = result.return_value
        network.eval().load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
        return losses


def _train_one_rank(given: dict[str, Any]) -> Any:
    network, *lesson = ray.get(given["lesson"])
    try:
        losses = Loop(given["engine"])(network, *lesson, seed=given["seed"])
    except AdsrayError as error:
        return error  # Raised, it would be retried, and it would happen again.
    # Ray Train refuses to return tensors.
    return {name: tensor.numpy() for name, tensor in network.state_dict().items()}, losses
