"""One notion of time: seconds from the first frame shown, and a grid of half-second clips.

Clip k covers [k, k + 1) × CLIP_S, and its picture is the frame on screen at its middle.
The last clip takes whatever is left, so it lasts from 0.25 to 0.75 s.
"""

import math
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from adsray.core.arrays import Floats

CLIP_S = 0.5
CLIP_RATE = 1 / CLIP_S


class Span(NamedTuple):
    start_s: float
    end_s: float

    @property
    def duration_s(self) -> float:
        return self.end_s - self.start_s

    @property
    def middle_s(self) -> float:
        return (self.start_s + self.end_s) / 2


def clip_count(duration_s: float) -> int:
    """How many clip middles fall inside a video. The shortest video still has one clip."""
    return max(1, samples_before(duration_s, CLIP_RATE))


def samples_before(time_s: float, rate: float) -> int:
    """Of those taken `rate` times a second, each in the middle of its interval."""
    return math.ceil(time_s * rate - 0.5)


def clip_middle_s(clip: int) -> float:
    return (clip + 0.5) * CLIP_S


def clips_of(span: Span, count: int) -> slice:
    """The clips whose pictures lie in a span, or the nearest one if none does."""
    first, end = (min(max(samples_before(time_s, CLIP_RATE), 0), count) for time_s in span)
    if first < end:
        return slice(first, end)
    nearest = min(int((span.start_s + span.end_s) / 2 / CLIP_S), count - 1)
    return slice(nearest, nearest + 1)


def split_at(boundaries_s: Iterable[float], duration_s: float) -> list[Span]:
    """Spans that cover a video without gap or overlap, in whole milliseconds."""
    end_s = round(duration_s, 3)
    rounded = {round(float(time_s), 3) for time_s in boundaries_s}
    inner = sorted(time_s for time_s in rounded if 0 < time_s < end_s)
    return [Span(*ends) for ends in pairwise([0.0, *inner, end_s])]


def iou(first: Floats, second: Floats) -> Floats:
    """Intersection over union of spans shaped [..., 2], which broadcast against each other."""
    shared = np.minimum(first[..., 1], second[..., 1]) - np.maximum(first[..., 0], second[..., 0])
    shared = shared.clip(min=0)
    union = (first[..., 1] - first[..., 0]) + (second[..., 1] - second[..., 0]) - shared
    return shared / np.maximum(union, 1e-12)
