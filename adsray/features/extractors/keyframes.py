"""Encodes only a video's key frames, and fills in the vectors of the other pictures.

Each shot is split into segments that look alike, by binary segmentation. So a dissolve, a new card or a cut
that was missed starts a segment, and a segment's most typical picture is its key frame. Where the encoder
finds a change inside a shot, more pictures are encoded to tell when it happens.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import cv2
import numpy as np

from adsray.core.arrays import Floats, Ints, Pixels
from adsray.features.extractors.colour import colour_histogram

_SIDE, _GRID = 56, 14
_LEAST_GAIN = 0.2
"""The squared distance between descriptors that one more key frame must explain."""
_STILL = 0.01
"""The variance below which a segment is one picture, however long it lasts."""
_SAME_SUBJECT = 0.85
"""The cosine below which two key frames of a shot get another between them."""
_BISECTIONS = 2
_NEIGHBOURS = 8
"""How many key frames on each side a picture may take after."""


def encode_sparsely(
    pictures: Sequence[Pixels], shots: Ints, longest: int, encode: Callable[[list[Pixels]], Floats]
) -> Floats:
    """`shots` is each picture's shot. A key frame stands for at most `longest` pictures that move."""
    descriptors = np.stack([_descriptor(picture) for picture in pictures])
    by_shot = np.split(np.arange(len(shots)), np.flatnonzero(np.diff(shots)) + 1)
    wanted = [key for shot in by_shot for key in _keyframes(shot, descriptors, longest)]
    vectors: dict[int, Floats] = {}
    for _ in range(1 + _BISECTIONS):
        if wanted:
            vectors |= zip(wanted, encode([pictures[key] for key in wanted]), strict=True)
        gaps = [(a, b) for a, b in pairwise(sorted(vectors)) if b - a > 1 and shots[a] == shots[b]]
        wanted = [(a + b) // 2 for a, b in gaps if _differ(vectors[a], vectors[b])]
    keys = np.array(sorted(vectors))

    def interpolated(at: int) -> Floats:
        """A picture takes after the key frames that look most like it, and then after the nearest."""
        near = keys[max((middle := int(keys.searchsorted(at))) - _NEIGHBOURS, 0) : middle + _NEIGHBOURS]
        distances = np.square(descriptors[near] - descriptors[at]).sum(1) + 1e-7
        weights = 1 / (distances**3 * (1 + np.abs(near - at)))
        return np.average([vectors[key] for key in near], axis=0, weights=weights)

    return np.stack([vectors[at] if at in vectors else interpolated(at) for at in range(len(pictures))])


def _keyframes(shot: Ints, descriptors: Floats, longest: int) -> Iterator[int]:
    segments = [shot]
    while segments:
        segment = segments.pop()
        centred = descriptors[segment] - descriptors[segment].mean(0)
        errors, before = np.square(centred).sum(1), np.arange(1, len(segment))
        gains = np.square(centred.cumsum(0)[:-1]).sum(1) * len(segment) / (before * before[::-1])
        if gains.max(initial=0) > _LEAST_GAIN:
            segments += np.split(segment, [gains.argmax() + 1])
        elif len(segment) > longest and errors.mean() > _STILL:
            segments += np.array_split(segment, -(-len(segment) // longest))
        else:
            yield int(segment[errors.argmin()])


def _differ(first: Floats, second: Floats) -> bool:
    return bool(first @ second < _SAME_SUBJECT * np.linalg.norm(first) * np.linalg.norm(second))


def _descriptor(picture: Pixels) -> Floats:
    """Colours, and where edges lie in four directions. Its distances follow those of the encoders."""
    small = np.asarray(cv2.resize(picture, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA), np.uint8)
    across, down = cv2.spatialGradient(cv2.cvtColor(small, cv2.COLOR_RGB2GRAY))
    slopes = np.abs(np.dstack([across, down, 0.7 * (across + down), 0.7 * (across - down)]), dtype=np.float32)
    edges = np.sqrt(cv2.resize(slopes, (_GRID, _GRID), interpolation=cv2.INTER_AREA)).ravel() + 0.5
    return np.concatenate([0.75 * colour_histogram(small), edges / np.linalg.norm(edges)], dtype=np.float32)
