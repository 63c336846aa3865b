"""A few dozen numbers about each joint and span, which say how its parts compare.

A few hundred labelled boundaries cannot teach a network what a new place looks like among a
thousand raw features. They can teach it what to make of "nothing after this cut resembles
anything before it".
"""

from typing import NamedTuple, Self

import numpy as np

from adsray.core.arrays import Floats, Ints
from adsray.features.ad import AdFeatures
from adsray.structure.joints import joints_at
from adsray.structure.lattice import Lattice
from adsray.structure.lenses import Lenses
from adsray.structure.vectors import range_means, unit

_REACHES = (2, 4, 8, 16)
"""How many clips on each side of a joint are compared."""
_RIFT_REACH = 4
"""A rift is a joint inside a span at which nothing this near on one side resembles the other."""
_SURROUNDINGS = 6


class Signals(NamedTuple):
    """A row for each clip. Those about change describe the joint before the clip."""

    place: Floats
    format: Floats
    tags: Floats
    sound: Floats
    change: Floats
    """Whether a shot starts, and the largest and the mean change of a frame."""
    letters: Floats
    """How much text is shown."""

    @classmethod
    def of(cls, ad: AdFeatures, lenses: Lenses, shown: Floats) -> Self:
        clips, timeline = len(ad.picture), ad.timeline
        joints = joints_at(timeline.frame_times_s, clips)
        cuts, largest = np.zeros((2, clips + 1))
        cuts[joints_at(timeline.shot_changes_s, clips)] = 1
        np.maximum.at(largest, joints, timeline.frame_change)
        frames = np.bincount(joints, minlength=clips + 1).clip(min=1)
        mean = np.bincount(joints, timeline.frame_change, clips + 1) / frames
        change = np.sqrt(np.column_stack([cuts, largest, mean]))[:-1]
        sound = unit(ad.sound)
        return cls(*lenses.look_at(ad), unit(sound - sound.mean(axis=0)), change, np.log1p(shown))


def cues_of(signals: Signals, lattice: Lattice) -> tuple[Floats, Floats]:
    """[nodes, cues] and [spans, cues], for a lattice over the whole ad or a part of it."""
    part = slice(lattice.joints[0], lattice.joints[-1])
    local = Signals._make(column[part] for column in signals)
    joints, (starts, ends) = lattice.joints - part.start, (lattice.clips - part.start).T
    at_joints = [*_changes_across(local, joints), *_position(lattice.joints, len(signals.place))]
    in_spans = [*_contents(local, starts, ends), *_extent(lattice.clips, len(signals.place))]
    for likeness in (_Likeness(local.place), _Likeness(local.format)):
        at_joints += likeness.across(joints)
        in_spans += likeness.within(starts, ends, joints)
    return np.column_stack(at_joints).astype(np.float16), np.column_stack(in_spans).astype(np.float16)


class _Likeness:
    """The similarity of every clip to every other."""

    def __init__(self, vectors: Floats) -> None:
        self._matrix = vectors @ vectors.T
        self._sums = np.pad(self._matrix.cumsum(axis=0, dtype=np.float64).cumsum(axis=1), (1, 0))

    def across(self, joints: Ints) -> list[Floats]:
        best = self._best_matches(joints)
        cues = [best[:, 0]]
        for reach in _REACHES:
            before, after = (joints - reach, joints), (joints, joints + reach)
            cues += [best[:, reach - 1], self._mean(before, after)]
            cues += [self._mean(before, before), self._mean(after, after)]
        return cues

    def within(self, starts: Ints, ends: Ints, joints: Ints) -> list[Floats]:
        span, middles = (starts, ends), (starts + ends) // 2
        inside = (starts[:, None] < joints) & (joints < ends[:, None])
        rifts = inside * (1 - self._best_matches(joints)[:, _RIFT_REACH - 1])
        return [
            self._mean(span, span),
            self._mean((starts, np.maximum(middles, starts + 1)), (middles, ends)),
            self._mean(span, (starts - _SURROUNDINGS, starts)),
            self._mean(span, (ends, ends + _SURROUNDINGS)),
            rifts.max(axis=1),
            rifts.sum(axis=1) / (ends - starts),
            (rifts**4).sum(axis=1) / (ends - starts),
        ]

    def _best_matches(self, joints: Ints) -> Floats:
        """Column r is for r + 1 clips a side. It stays high where a shot comes back, as in a dialogue."""
        steps, last = np.arange(max(_REACHES)), len(self._matrix) - 1
        before, after = (joints[:, None] - 1 - steps).clip(0, last), (joints[:, None] + steps).clip(0, last)
        pairs = self._matrix[before[:, :, None], after[:, None]]
        best = np.maximum.accumulate(np.maximum.accumulate(pairs, axis=1), axis=2)[:, steps, steps]
        best[[0, -1]] = 0
        return best

    def _mean(self, rows: tuple[Ints, Ints], columns: tuple[Ints, Ints]) -> Floats:
        top, bottom, left, right = np.clip([*rows, *columns], 0, len(self._matrix))
        sums = self._sums
        total = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
        return total / ((bottom - top) * (right - left)).clip(min=1)


def _changes_across(signals: Signals, joints: Ints) -> list[Floats]:
    def shift(values: Floats, reach: int) -> Floats:
        return np.abs(
            range_means(values, joints - reach, joints) - range_means(values, joints, joints + reach)
        )

    return [
        range_means(signals.change, joints, joints + 1),
        shift(signals.tags, 3),
        np.linalg.norm(shift(signals.sound, 3), axis=1),
        shift(signals.letters, 2),
    ]


def _contents(signals: Signals, starts: Ints, ends: Ints) -> list[Floats]:
    tags = range_means(signals.tags, starts, ends)
    tag_spread = np.sqrt((range_means(signals.tags**2, starts, ends) - tags**2).clip(min=0))
    change = range_means(signals.change, starts + 1, ends)
    cuts = change[:, 0] * (ends - starts - 1)
    return [tags, tag_spread, change, np.log1p(cuts), range_means(signals.letters, starts, ends)]


def _position(joints: Ints, clip_count: int) -> list[Floats]:
    left = clip_count - joints
    return [np.exp(-joints / 4), np.exp(-left / 4), np.exp(-left / 12)]


def _extent(clips: Ints, clip_count: int) -> list[Floats]:
    starts, ends = clips.T
    lengths, closes = ends - starts, ends == clip_count
    return [np.log(lengths), 1 / lengths, lengths / clip_count, starts == 0, closes, closes * np.log(lengths)]
