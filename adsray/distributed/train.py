"""Training on a cluster: what it asks for, and the loop on several workers under Ray Train."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
import ray
import ray.train
import torch
from pyarrow.fs import FSSpecHandler, PyFileSystem
from ray.exceptions import RayTaskError
from ray.train import Checkpoint, CheckpointConfig, FailureConfig, RunConfig, ScalingConfig
from ray.train.torch import TorchTrainer
from torch import nn

from adsray.core import storage
from adsray.core.errors import AdsrayError, UsageError
from adsray.core.learning import Fit, Schedule
from adsray.core.progress import say
from adsray.distributed.capacity import capacity, memory_to_ask
from adsray.distributed.cluster import cluster_address, ray_running
from adsray.model.model import Model
from adsray.training.checkpoints import fingerprint
from adsray.training.config import Config, EngineConfig
from adsray.training.dataset import Dataset
from adsray.training.loop import Loop
from adsray.training.tasks import train_model

CHECKPOINTS = "adsray-checkpoints"
MOST_FAILURES = 3
_TRIAL_BYTES = 2**30
_BYTES_PER_VIDEO_SECOND = 2**14
"""Beyond those. A trial took 3.3 GB on 5,000 ads of 30 s."""


@dataclass(frozen=True)
class Trainers:
    """How networks are trained on this cluster. The driver plans it, since only it knows the capacity."""

    engine: EngineConfig
    cpus: int
    gpus: int
    trial_bytes: int = _TRIAL_BYTES
    checkpoints: str | None = None

    @classmethod
    def plan(cls, engine: EngineConfig, out: storage.Address, video_s: float = 0) -> "Trainers":
        cpus, gpus = capacity()
        if engine.workers == 1:
            return cls(
                engine, cpus, gpus, memory_to_ask(_TRIAL_BYTES + int(video_s * _BYTES_PER_VIDEO_SECOND))
            )
        if engine.workers > (gpus or cpus):
            have = f"{gpus} GPUs" if gpus else f"{cpus} CPUs"
            raise UsageError(f"engine.workers is {engine.workers}, and the cluster can have {have}")
        if storage.is_local(out) and (cluster_address() or len(ray.nodes()) > 1):
            say("Other nodes cannot reach --out, so training keeps no checkpoints. Put it in a bucket.")
            return cls(engine, cpus, gpus)
        return cls(engine, cpus, gpus, checkpoints=storage.join(storage.absolute(out), CHECKPOINTS))

    @property
    def resources(self) -> dict[str, float]:
        """What one trial asks for."""
        if self.engine.workers > 1:  # Such a trial only waits for its workers, so it leaves them the cores.
            return {"CPU": 0, "memory": self.trial_bytes}
        gpu = {"GPU": 1 / self.engine.trials_per_gpu} if self.gpus else {}
        return {"CPU": 1, **gpu, "memory": self.trial_bytes}

    @property
    def at_once(self) -> int:
        if self.engine.workers > 1:
            return (self.gpus or self.cpus) // self.engine.workers
        return min(self.gpus * self.engine.trials_per_gpu, self.cpus) if self.gpus else self.cpus

    def fit(self, name: str) -> Fit:
        """Those that run at the same time need different names."""
        if self.engine.workers == 1:
            return Loop(self.engine)
        return LoopOnWorkers(self.engine, self.gpus > 0, self.checkpoints and f"{self.checkpoints}/{name}")

    def clear(self, *name: str) -> None:
        """Remove the checkpoints of one `fit`, or of all."""
        if self.checkpoints and storage.exists(folder := storage.join(self.checkpoints, *name)):
            with storage.opened(folder, "removed") as (files, path):
                files.rm(path, recursive=True)

    def train(
        self, start: Model, dataset: "Dataset | ray.ObjectRef[Dataset]", config: Config, seed: int
    ) -> Model:
        """As a task, because the driver may sit on a head node that is not meant for work."""
        wants = self.resources
        task = ray.remote(train_model).options(num_cpus=wants["CPU"], num_gpus=wants.get("GPU", 0))
        try:
            return ray.get(task.remote(start, dataset, config, seed, self.fit("model")))
        except RayTaskError as error:
            raise error.cause if isinstance(error.cause, AdsrayError) else error from None


def train_on_ray(start: Model, dataset: Dataset, config: Config, seed: int, out: storage.Address) -> Model:
    """Train and save one model."""
    with ray_running():
        trainers = Trainers.plan(config.engine, out)
        model = trainers.train(start, dataset, config, seed)
    model.save(out)
    trainers.clear()
    return model


@dataclass(frozen=True)
class LoopOnWorkers:
    """A `Fit` that sends the network to the workers and takes the trained weights back.

    A run is named by what it learns from. So the same call goes on from its checkpoint, whether a worker
    was lost or the whole command, and no other call can.
    """

    engine: EngineConfig
    use_gpu: bool
    checkpoints: str | None

    def __call__(
        self,
        network: nn.Module,
        examples: Sequence[Any],
        collate: Callable[[list[Any], np.random.Generator], Any],
        schedule: Schedule,
        *,
        seed: int,
    ) -> list[float]:
        arguments = network, examples, collate, schedule
        loop = Loop(self.engine, storage=_RayCheckpointStorage() if self.checkpoints else None)
        settings = self.engine.workers, self.engine.zero_stage, self.engine.precision, self.use_gpu
        with tempfile.TemporaryDirectory(prefix="adsray-") as scratch:
            result: Any = TorchTrainer(
                _train_one_rank,
                train_loop_config={"loop": loop, "arguments": ray.put(arguments), "seed": seed},
                scaling_config=ScalingConfig(num_workers=self.engine.workers, use_gpu=self.use_gpu),
                run_config=_run_in(self.checkpoints or scratch, fingerprint((arguments, seed, settings))),
            ).fit()
        if isinstance(result.return_value, AdsrayError):
            raise result.return_value
        weights, losses = result.return_value
        network.eval().load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
        return losses


def _run_in(folder: str, name: str) -> RunConfig:
    files, path = storage.locate(folder)
    return RunConfig(
        name=f"adsray-train-{name}",
        storage_path=path,
        # Through fsspec, so that endpoints and credentials mean what they do in the rest of adsray.
        storage_filesystem=None if storage.is_local(folder) else PyFileSystem(FSSpecHandler(files)),
        checkpoint_config=CheckpointConfig(num_to_keep=1),
        failure_config=FailureConfig(max_failures=MOST_FAILURES),
    )


def _train_one_rank(given: dict[str, Any]) -> Any:
    network, *arguments = ray.get(given["arguments"])
    try:
        losses = given["loop"](network, *arguments, seed=given["seed"])
    except AdsrayError as error:
        return error  # Raised, it would be retried, and it would happen again.
    # Ray Train refuses to return tensors.
    return {name: tensor.numpy() for name, tensor in network.state_dict().items()}, losses


class _RayCheckpointStorage:
    """The `CheckpointStorage` of a Ray Train run, which joins the ranks' files in the run's storage."""

    def latest(self) -> AbstractContextManager[str | None]:
        checkpoint = ray.train.get_checkpoint()
        return checkpoint.as_directory() if checkpoint else nullcontext()

    @contextmanager
    def new(self) -> Iterator[str]:
        with tempfile.TemporaryDirectory(prefix="adsray-") as folder:
            yield folder
            ray.train.report({}, Checkpoint.from_directory(folder))
