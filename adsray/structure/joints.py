"""Between the grid of clips and the frames: where scenes may start, and exactly when they do."""

import math

import numpy as np

from adsray.core.arrays import Floats, Ints
from adsray.core.time import CLIP_S, Span, split_at
from adsray.features.ad import AdFeatures
from adsray.media.timeline import Timeline
from adsray.structure.config import Alignment
from adsray.structure.vectors import unit

_SCENE_FRAME_CHANGE = 0.1
_NEAREST_REACH_S = 0.5


def joints_at(times_s: Floats, clip_count: int) -> Ints:
    """Joint k takes all that happens between the pictures of clips k − 1 and k."""
    return np.ceil(times_s / CLIP_S - 0.5).astype(int).clip(0, clip_count)


def changing_joints(ad: AdFeatures) -> Ints:
    """Shot changes, and jumps between neighbouring pictures that are large or larger than those beside."""
    pictures = unit(ad.picture)
    jumps = np.pad(np.linalg.norm(np.diff(pictures, axis=0), axis=1), 1)
    peaks = (jumps > np.roll(jumps, 1)) & (jumps >= np.roll(jumps, -1))
    changes = np.flatnonzero(peaks | (jumps > np.quantile(jumps, 0.8)))
    return np.union1d(changes, joints_at(ad.timeline.shot_changes_s, len(pictures)))


def block_edges(clip_count: int, longest: int) -> Ints:
    """Joints that cut an ad into equal blocks of at most `longest` clips."""
    blocks = math.ceil(clip_count / longest)
    return np.arange(blocks + 1) * clip_count // blocks


def cover(clips: Ints, timeline: Timeline, rule: Alignment) -> list[tuple[int, Span]]:
    """Stretches chosen spans over the video, and says which row of `clips` each came from.

    Neighbours share the gap between them. A span that alignment shrinks to nothing is left out.
    """
    boundaries_s = align((clips[:-1, 1] + clips[1:, 0]) / 2 * CLIP_S, timeline, rule)
    spans = split_at(boundaries_s, timeline.duration_s)
    return [(int(np.searchsorted(boundaries_s, sum(span) / 2)), span) for span in spans]


def align(times_s: Floats, timeline: Timeline, rule: Alignment) -> Floats:
    """Scene-guided alignment: moves each boundary to a frame close by at which the picture changes."""
    if rule == "none":
        return times_s
    changing = timeline.frame_change > _SCENE_FRAME_CHANGE
    frames_s, change = timeline.frame_times_s[changing], timeline.frame_change[changing]
    reach_s = _NEAREST_REACH_S if rule == "nearest" else CLIP_S / 2
    firsts, ends = np.searchsorted(frames_s, [times_s - reach_s, times_s + reach_s], side="right")
    aligned = times_s.copy()
    for boundary in np.flatnonzero(firsts < ends):
        near = slice(firsts[boundary], ends[boundary])
        merit = -np.abs(frames_s[near] - times_s[boundary]) if rule == "nearest" else change[near]
        aligned[boundary] = frames_s[near][merit.argmax()]
    return aligned
