"""The contract between the parts that learn and the one training loop.

A part builds its network and examples and hands them to a `Fit`, so it imports no DeepSpeed.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Literal, Protocol

from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from adsray.core.config import Section

if TYPE_CHECKING:
    import numpy as np
    from torch import nn


class Schedule(Section):
    """AdamW's settings. `batch_size` counts examples over all workers together."""

    epochs: PositiveInt = 10
    batch_size: PositiveInt = 8
    learning_rate: PositiveFloat = 1e-4
    weight_decay: NonNegativeFloat = 0.01
    decay: Literal["constant", "cosine"] = "constant"
    min_steps: PositiveInt = 1
    """A small set gets more epochs, and a large one fewer, to keep the steps within these bounds."""
    max_steps: PositiveInt | None = None


class Fit(Protocol):
    def __call__(
        self,
        network: nn.Module,
        examples: Sequence[Any],
        collate: Callable[[list[Any], np.random.Generator], Any],
        schedule: Schedule,
        *,
        seed: int,
    ) -> list[float]:
        """Train `network` in place, leave it on the CPU in eval mode, and return each epoch's loss.

        `collate` makes a batch of some examples: a tensor, or tuples and dicts of tensors.
        `network(batch)` returns the mean of their losses, so that workers can share a batch.
        """
