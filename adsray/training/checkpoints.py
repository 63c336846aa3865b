"""Saves a training run between epochs, so that new workers can go on exactly where it was."""

import hashlib
import pickle
import time
from contextlib import AbstractContextManager
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Protocol

import numpy as np
import torch
from torch import distributed

_TAG = "latest_epoch"


class CheckpointStorage(Protocol):
    """Where checkpoints are kept. Each rank sees it through folders on its own disk."""

    def latest(self) -> AbstractContextManager[str | None]:
        """A folder with the files of all the ranks, if any were saved."""

    def new(self) -> AbstractContextManager[str]:
        """An empty folder for this rank's files, which are kept once it is left."""


class Checkpoints:
    """DeepSpeed saves the weights, the schedule and the optimiser's shards. This adds the random state."""

    def __init__(
        self, storage: CheckpointStorage, every_s: float, engine: Any, random: np.random.Generator
    ) -> None:
        self._storage, self._every_s, self._engine, self._random = storage, every_s, engine, random
        self._saved_at = time.monotonic()
        self._file = f"random_rank_{distributed.get_rank()}.pt"
        self._generators = {"cpu": torch, **({"cuda": torch.cuda} if engine.device.type == "cuda" else {})}

    def restore(self) -> list[float]:
        """Returns the loss of each epoch that is done."""
        with self._storage.latest() as folder:
            if folder is None:
                return []
            _, saved = self._engine.load_checkpoint(folder, _TAG)
            states = torch.load(Path(folder, self._file), weights_only=True)
        self._random.bit_generator.state = states["numpy"]
        for device, generator in self._generators.items():
            generator.set_rng_state(states[device])
        return saved["losses"]

    def is_due(self) -> bool:
        """By the first rank's clock, since all must save together."""
        waited_s = torch.tensor(time.monotonic() - self._saved_at, device=self._engine.device)
        distributed.broadcast(waited_s, src=0)
        return waited_s.item() >= self._every_s

    def save(self, losses: list[float]) -> None:
        states = {device: generator.get_rng_state() for device, generator in self._generators.items()}
        with self._storage.new() as folder:
            self._engine.save_checkpoint(folder, _TAG, client_state={"losses": losses})
            torch.save(states | {"numpy": self._random.bit_generator.state}, Path(folder, self._file))
        self._saved_at = time.monotonic()


def fingerprint(arguments: object) -> str:
    """The same in any process for the same network, examples and settings, and for no others."""
    digest = hashlib.sha256()
    pickler = _ByValue(SimpleNamespace(write=digest.update))
    pickler.fast = True  # Otherwise it matters which equal objects are one object.
    pickler.dump(arguments)
    return digest.hexdigest()[:16]


class _ByValue(pickle.Pickler):
    def persistent_id(self, value: object) -> object:
        """A tensor would be pickled with its address, and a set in the order of this process's hashes."""
        if isinstance(value, torch.Tensor):
            value = value.detach().numpy()
        if isinstance(value, np.ndarray):
            return f"{value.dtype} {value.shape} {hashlib.sha256(value.tobytes()).hexdigest()}"
        return repr(sorted(map(repr, value))) if isinstance(value, set) else None
