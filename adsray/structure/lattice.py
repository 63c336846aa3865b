"""The spans that may become scenes. A partition of the ad is a path through them."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from adsray.core.arrays import Floats, Ints


@dataclass(frozen=True)
class Lattice:
    """Joint k lies between clips k − 1 and k. Nodes are the joints at which a scene may start or end."""

    joints: Ints
    """[nodes], rising, from the ad's start to its end."""
    first: Ints
    last: Ints
    """[spans] The nodes at the two ends of each span, sorted by `last`, then by `first`."""

    @classmethod
    def over(cls, joints: Ints, longest: int) -> Self:
        """Every span of at most `longest` clips."""
        nodes = np.arange(len(joints))
        earliest = np.searchsorted(joints, joints - longest)
        first = np.concatenate([np.arange(*ends) for ends in zip(earliest, nodes, strict=True)])
        return cls(joints, first, np.repeat(nodes, nodes - earliest))

    @cached_property
    def clips(self) -> Ints:
        """[spans, 2] The joints at the two ends of each span."""
        return np.stack([self.joints[self.first], self.joints[self.last]], axis=1)

    @cached_property
    def _arrivals(self) -> list[tuple[int, slice, slice]]:
        """Each node but the first, the spans that end at it, and the nodes at which those start."""
        edges = np.searchsorted(self.last, np.arange(1, len(self.joints) + 1)).tolist()
        return [
            (node, slice(start, end), slice(node - (end - start), node))
            for node, (start, end) in enumerate(pairwise(edges), start=1)
        ]

    def index(self, first: Ints, last: Ints) -> Ints:
        """The spans between these nodes."""
        return np.searchsorted(self.last, last, side="right") - (last - first)

    def inner_maximum(self, values: Floats) -> Floats:
        """For each span, the largest of the values of the nodes strictly inside it, or 0."""
        largest = np.zeros(len(self.first))
        for node, spans, starts in self._arrivals:
            inner = values[starts.start + 1 : node]
            largest[spans][:-1] = np.maximum.accumulate(inner[::-1])[::-1]
        return largest

    def marginals(self, scores: Floats) -> tuple[Floats, Floats]:
        """Each span's probability, and the log of the normaliser, if a partition weighs exp(Σ scores).

        `scores` is [spans, ...]. This is the forward-backward algorithm of a semi-Markov CRF.
        """
        forward = np.zeros((len(self.joints), *scores.shape[1:]))
        for node, spans, starts in self._arrivals:
            forward[node] = np.logaddexp.reduce(forward[starts] + scores[spans])
        chances = np.exp(forward[self.first] + scores - forward[self.last])
        visits = np.zeros_like(forward)
        visits[-1] = 1
        for node, spans, starts in reversed(self._arrivals):
            chances[spans] *= visits[node]
            visits[starts] += chances[spans]
        return chances, forward[-1]

    def best_partition(self, gains: Floats) -> Ints:
        """The spans that cover the ad and gain most in sum, in order."""
        best = np.zeros(len(self.joints))
        previous = [0] * len(self.joints)
        for node, spans, starts in self._arrivals:
            totals = best[starts] + gains[spans]
            best[node], previous[node] = totals.max(), starts.start + int(totals.argmax())
        path = [len(self.joints) - 1]
        while path[-1]:
            path.append(previous[path[-1]])
        nodes = np.array(path[::-1])
        return self.index(nodes[:-1], nodes[1:])

    def suppress(self, scores: Floats, threshold: float) -> Ints:
        """Greedy NMS: the best spans that do not overlap, in order. They may leave gaps."""
        taken = np.zeros(len(self.joints), bool)
        kept = []
        for span in np.argsort(-scores, kind="stable")[: max(1, np.count_nonzero(scores >= threshold))]:
            nodes = slice(self.first[span], self.last[span])
            if not taken[nodes].any():
                taken[nodes] = True
                kept.append(span)
        return np.sort(kept)
