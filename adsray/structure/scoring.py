"""From the network's logits to the odds of each boundary and span, and from those to scenes."""

from typing import NamedTuple, TypeVar

import numpy as np
from torch import Tensor

from adsray.core.arrays import Floats, Ints
from adsray.core.time import iou
from adsray.structure.config import DecodingConfig
from adsray.structure.lattice import Lattice
from adsray.structure.vectors import sigmoid

_NEGLIGIBLE = 1e-3
_SPANS_AT_ONCE = 1024
_Array = TypeVar("_Array", Floats, Tensor)


def credit(overlap: _Array) -> _Array:
    """About the share of mAP's thresholds, 0.5 to 0.95, that an IoU reaches."""
    return (overlap >= 0.5) * (2 * overlap - 0.9).clip(max=1)


class Odds(NamedTuple):
    lattice: Lattice
    boundary: Floats
    """[nodes] 1 at the ad's two ends."""
    confidence: Floats
    """[spans]"""

    @classmethod
    def from_matching(cls, lattice: Lattice, boundary_logits: Floats, span_logits: Floats) -> "Odds":
        boundary = sigmoid(boundary_logits).mean(axis=1)
        boundary[[0, -1]] = 1
        return cls(lattice, boundary, np.sqrt(sigmoid(span_logits).prod(axis=2)).mean(axis=1))

    @classmethod
    def from_partitions(cls, lattice: Lattice, boundary_logits: Floats, span_logits: Floats) -> "Odds":
        """A span's confidence is the credit that it can expect, over all the ways to partition the ad."""
        chances = lattice.marginals(span_logits[..., 0] + boundary_logits[lattice.last])[0].mean(axis=1)
        boundary = np.bincount(lattice.last, chances).clip(max=1)
        boundary[0] = 1
        return cls(lattice, boundary, _expected_credit(lattice.clips.astype(np.float32), chances))

    def choose(self, decoding: DecodingConfig) -> tuple[Ints, Floats]:
        """The joints at the ends of the spans that become scenes, in order, and their scores."""
        lattice, scores = self.lattice, self._scores(decoding)
        if decoding.selection == "nms":
            chosen = lattice.suppress(scores, decoding.nms_threshold)
        else:
            bonus = decoding.boundary_weight * (self.boundary - decoding.boundary_threshold)
            chosen = lattice.best_partition(scores + bonus[lattice.last])
        return lattice.clips[chosen], scores[chosen]

    def _scores(self, decoding: DecodingConfig) -> Floats:
        """The paper's score: both ends are boundaries, the span fits, and no boundary lies inside it."""
        ends = self.boundary[self.lattice.first] * self.boundary[self.lattice.last]
        return (
            ends**decoding.boundary_exponent
            * self.confidence**decoding.confidence_exponent
            * (1 - self.lattice.inner_maximum(self.boundary)) ** decoding.inner_exponent
        )


def _expected_credit(spans: Floats, chances: Floats) -> Floats:
    likely = chances > _NEGLIGIBLE
    scenes, chances = spans[likely], chances[likely]
    expected = []
    for start in range(0, len(spans), _SPANS_AT_ONCE):
        some = spans[start : start + _SPANS_AT_ONCE]
        near = (scenes[:, 1] > some.min()) & (scenes[:, 0] < some.max())
        expected.append(credit(iou(some[:, None], scenes[near])) @ chances[near])
    return np.concatenate(expected).clip(max=1)
