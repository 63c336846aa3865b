"""Chooses the few pictures of a video that are worth encoding, and fills in the vectors of the rest.

Each shot is split into segments that look alike, by binary segmentation. So a dissolve, a new card or a cut
that was missed starts a segment. A segment's most typical picture is its key frame.
"""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from adsray.core.arrays import Floats, Ints, Pixels
from adsray.features.extractors.colour import colour_histogram

_SIDE, _GRID = 56, 14
_LEAST_GAIN = 0.2
"""The squared distance that one more key frame must explain."""
_STILL = 0.01
"""The variance below which a segment is one picture, however long it lasts."""


class Keyframes:
    def __init__(self, pictures: Sequence[Pixels], shots: Ints, longest: int) -> None:
        """`shots` is each picture's shot. A key frame stands for at most `longest` pictures that move."""
        self._looks = np.stack([_descriptor(picture) for picture in pictures])
        self._shots = shots
        by_shot = np.split(np.arange(len(shots)), np.flatnonzero(np.diff(shots)) + 1)
        self.chosen = np.array([key for shot in by_shot for key in self._choose(shot, longest)])

    def interpolate(self, vectors: Floats) -> Floats:
        """A picture takes after the key frames on either side in its shot, as far as it looks like them."""
        every = np.arange(len(self._shots))
        sides = [self.chosen.searchsorted(every, "right") - 1, self.chosen.searchsorted(every)]
        sides = np.clip(sides, 0, len(self.chosen) - 1)  # [2, pictures]
        distances = np.square(self._looks[self.chosen[sides]] - self._looks).sum(-1)
        weights = (self._shots[self.chosen[sides]] == self._shots) / (distances + 1e-9)
        return np.einsum("sp,spw->pw", weights / weights.sum(0), vectors[sides])

    def _choose(self, shot: Ints, longest: int) -> Iterator[int]:
        segments = [shot]
        while segments:
            segment = segments.pop()
            centred = self._looks[segment] - self._looks[segment].mean(0)
            errors, before = np.square(centred).sum(1), np.arange(1, len(segment))
            gains = np.square(centred.cumsum(0)[:-1]).sum(1) * len(segment) / (before * before[::-1])
            if gains.max(initial=0) > _LEAST_GAIN:
                segments += np.split(segment, [gains.argmax() + 1])[::-1]
            elif len(segment) > longest and errors.mean() > _STILL:
                segments += np.array_split(segment, -(-len(segment) // longest))[::-1]
            else:
                yield int(segment[errors.argmin()])


def _descriptor(picture: Pixels) -> Floats:
    """Colours, and where edges lie in four directions. Its distances follow those of the encoders."""
    small = np.asarray(cv2.resize(picture, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA), np.uint8)
    across, down = cv2.spatialGradient(cv2.cvtColor(small, cv2.COLOR_RGB2GRAY))
    slopes = np.abs(np.dstack([across, down, 0.7 * (across + down), 0.7 * (across - down)]), dtype=np.float32)
    edges = np.sqrt(cv2.resize(slopes, (_GRID, _GRID), interpolation=cv2.INTER_AREA)).ravel() + 0.5
    return np.concatenate([0.75 * colour_histogram(small), edges / np.linalg.norm(edges)], dtype=np.float32)
