"""Cuts, dissolves, wipes and fades, told apart from motion and from camera flashes.

Distances are in grey levels and windows in seconds, so the rules hold at any size and frame rate.
"""

from collections.abc import Iterator
from functools import cache
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from adsray.core.arrays import Floats, Ints
from adsray.core.time import Span
from adsray.media.leader import SHORTEST_LEADER_S
from adsray.media.thumbnails import SIDE, Thumbnails, difference, distance, is_blank, likeness, luma, runs

_NEARBY_S = 0.21
_MOST_NEARBY = 50
"""Frames, so that an absurd frame rate costs no more than a high one."""
_SHORTEST_SHOT_S = 0.09
"""Anything shorter is a stray frame or two."""
_SAME_VIEW = 0.75
"""The likeness above which two frames belong to one shot."""
_SAME_VIEW_LATER = 0.5
"""The same across a flash or flicker, during which things moved on."""
_LEAST_CUT = 5
_CUT_EVIDENCE = 1.15
"""What a cut's jump over the motion nearby, times its unlikeness, must exceed."""
_LEAST_BLEND = 16
_BLEND_EVIDENCE = 0.67
"""What a blend's straightness, less a share of its likeness, must exceed."""
_BLEND_RATE = 30
_BLEND_WINDOWS = ((1, 1), (1, 2), (1, 3), (2, 2), (3, 3), (4, 3), (6, 3))
"""(n, m): every nth frame at _BLEND_RATE, in four hops of m. That makes windows of 0.13 to 2.4 s."""
_WIPE_HOPS = (2, 4, 8, 16)
"""How long a wipe's edge may take to cross one band, roughly, in frames at _BLEND_RATE."""
_WIPE_BANDS = 8
_LEAST_WIPE = 6
_LEAST_FLASH = 20
_LONGEST_FLASH_S = 0.4
_LONGEST_DIP_S = 0.75
_LONGEST_FADE_S = 1.5
_FULL_CHANGE = 50
"""The distance that makes a `frame_change` of 1."""


class ShotChanges(NamedTuple):
    starts: Ints
    """The first frame of each shot but the first."""
    frame_change: Floats


class _Blend(NamedTuple):
    """A gradual change. All but `size` are frame numbers."""

    first: int
    middle: int
    last: int
    size: float


def find_shot_changes(frames: Thumbnails, times_s: Floats, duration_s: float) -> ShotChanges:
    steps = np.append(0, _distances(frames, np.arange(len(frames)), 1))
    motion = _motion(steps, times_s)
    flashing = _flashes(frames, times_s)
    cuts = _cuts(frames, times_s, np.where(flashing, 0, steps), motion)
    ticks_s = (np.arange(times_s[-1] * _BLEND_RATE + 1) + 0.5) / _BLEND_RATE
    shown = np.searchsorted(times_s, ticks_s) - 1
    gradual = chain(_blends(frames, shown, cuts), _wipes(frames, shown, cuts))
    blends = [blend for blend in gradual if not flashing[blend.middle]]
    blends = _join_fades(frames, times_s, cuts, _largest_apart(blends, times_s))

    change = np.where(flashing, 0, steps - motion).clip(min=0)
    strays = [cut for cut in cuts if _is_stray(frames, times_s, duration_s, cut)]
    change[cuts], change[strays] = steps[cuts], 0
    for blend in blends:
        change[blend.middle] = blend.size
    starts = np.array(sorted({*cuts, *(blend.middle for blend in blends)} - {*strays}), int)
    return ShotChanges(starts, (change / _FULL_CHANGE).clip(max=1).astype(np.float32))


def with_ad_ends(
    changes: ShotChanges, frames: Thumbnails, times_s: Floats, first: int, end: int
) -> ShotChanges:
    """The ad's ends are changes. Each replaces that of a fade from or to the black outside the ad."""
    starts, change = changes
    for edge in {first, end} - {0, len(frames)}:
        same = [
            at
            for at in starts.tolist()
            if (apart_s := abs(times_s[at] - times_s[edge])) < _NEARBY_S
            or (apart_s < _LONGEST_FADE_S and _is_fade(frames[min(edge, at) : max(edge, at) + 1]))
        ]
        change[edge] = change[same].max(initial=2 * _LEAST_CUT / _FULL_CHANGE)
        starts = np.array(sorted({*starts.tolist()} - {*same} | {edge}))
    return ShotChanges(starts, change)


def _is_fade(frames: Thumbnails) -> bool:
    """Whether the brightness goes steadily one way."""
    steps = np.diff(luma(frames).mean(axis=1))
    return bool(abs(steps.sum()) > max(2 * np.abs(steps).max(), 0.9 * np.abs(steps).sum()))


def _distances(frames: Thumbnails, chosen: Ints, lag: int) -> Floats:
    """From each chosen frame to the one `lag` choices on, in batches so that no copy of the video is made."""
    batches = np.array_split(np.stack([chosen[:-lag], chosen[lag:]]), len(chosen) // 256 + 1, axis=1)
    return np.concatenate([distance(*frames[pairs]) for pairs in batches])


def _around(times_s: Floats, reach_s: float) -> tuple[Ints, Ints]:
    """For each frame, the start and the end of the frames within reach."""
    numbers = np.arange(len(times_s))
    starts, ends = np.searchsorted(times_s, [times_s - reach_s, times_s + reach_s])
    return np.maximum(starts, numbers - _MOST_NEARBY), np.minimum(ends, numbers + _MOST_NEARBY)


def _motion(steps: Floats, times_s: Floats) -> Floats:
    """The second largest of the other steps nearby: it outlasts repeated frames and ignores one more cut."""
    values = steps.tolist()
    windows = enumerate(zip(*_around(times_s, _NEARBY_S), strict=True))
    return np.array([sorted([0, 0, *values[a:at], *values[at + 1 : b]])[-2] for at, (a, b) in windows])


def _flashes(frames: Thumbnails, times_s: Floats) -> NDArray[np.bool_]:
    """Marks the frames from a sudden brightening until the same view is back."""
    brightness = luma(frames).mean(axis=1)
    _, ends = _around(times_s, _LONGEST_FLASH_S)
    flashing = np.zeros(len(frames), bool)
    for before in np.flatnonzero(np.diff(brightness) > _LEAST_FLASH):
        rise = brightness[before + 1 : ends[before + 1]] - brightness[before]
        back = before + 1 + np.flatnonzero(rise < np.maximum.accumulate(rise) / 4)
        if len(back) and likeness(frames[before], frames[back[0]]) > _SAME_VIEW_LATER:
            flashing[before + 1 : back[0] + 1] = True
    return flashing


def _cuts(frames: Thumbnails, times_s: Floats, steps: Floats, motion: Floats) -> list[int]:
    """Steps that stand out from the motion and lead to another view, which then stays."""
    jumps = np.where(steps > _LEAST_CUT, steps / (motion + 1), 0)
    starts, ends = _around(times_s, _NEARBY_S)
    cuts: list[int] = []
    for at in np.flatnonzero(jumps > _CUT_EVIDENCE).tolist():
        alike = likeness(frames[at - 1], frames[at])
        if alike > _SAME_VIEW or jumps[at] * (1 - alike) < _CUT_EVIDENCE:
            continue
        if _comes_back(frames[min(starts[at], at - 1) : at], frames[at : ends[at]], steps[at]):
            continue
        shortest_s = _NEARBY_S if is_blank(frames[at - 1]) else _SHORTEST_SHOT_S
        if not cuts or times_s[at] - times_s[cuts[-1]] > shortest_s:
            cuts.append(at)
        elif steps[at] > steps[cuts[-1]]:
            cuts[-1] = at
    return cuts


def _is_stray(frames: Thumbnails, times_s: Floats, duration_s: float, cut: int) -> bool:
    """Whether a cut parts only a cover picture or a moment of black from one of the video's ends."""
    sides = (times_s[cut], frames[cut - 1]), (duration_s - times_s[cut], frames[cut])
    return any(
        length_s < (SHORTEST_LEADER_S if is_blank(frame) else _SHORTEST_SHOT_S) for length_s, frame in sides
    )


def _comes_back(before: Thumbnails, after: Thumbnails, step: float) -> bool:
    """Whether one view is on both sides of a step, as with a flicker or something passing the lens."""
    distances = distance(before[:, None], after)
    first, second = np.unravel_index(distances.argmin(), distances.shape)
    return distances.min() < step / 2 and likeness(before[first], after[second]) > _SAME_VIEW_LATER


def _blends(frames: Thumbnails, shown: Ints, cuts: list[int]) -> Iterator[_Blend]:
    """In a dissolve, wipe or fade each pixel goes straight from one view to another. In motion it wanders."""
    for stride, hop in _BLEND_WINDOWS:
        spaced = shown[::stride]
        if len(spaced) <= 4 * hop:
            break
        firsts, lasts = spaced[: -4 * hop], spaced[4 * hop :]
        sizes, straightness = _straightness(frames, spaced, hop)
        uncut = np.searchsorted(cuts, firsts, "right") == np.searchsorted(cuts, lasts, "right")
        possible = uncut & (sizes > _LEAST_BLEND) & (straightness > _BLEND_EVIDENCE)
        for at in _peaks(np.where(possible, sizes * straightness**2, 0), hop):
            alike = likeness(frames[firsts[at]], frames[lasts[at]])
            if alike < _SAME_VIEW and straightness[at] - alike / 3 > _BLEND_EVIDENCE:
                yield _narrowed(frames, firsts[at], lasts[at])


def _straightness(frames: Thumbnails, spaced: Ints, hop: int) -> tuple[Floats, Floats]:
    """For each window of four hops: the distance between its ends, and that over the distance travelled."""
    hops = _distances(frames, spaced, hop)
    sizes = _distances(frames, spaced, 4 * hop)
    legs = np.stack([hops[leg * hop :][: len(sizes)] for leg in range(4)])
    travelled = legs.sum(axis=0) + 1e-6
    # One hop that makes most of the way is a sudden change, and for a shorter window to judge.
    return sizes, np.where(legs.max(axis=0) < 0.7 * travelled, sizes / travelled, 0)


def _wipes(frames: Thumbnails, shown: Ints, cuts: list[int]) -> Iterator[_Blend]:
    """Where both shots move, a wipe shows as a jump that passes from band to band of the picture."""
    for hop in _WIPE_HOPS:
        spaced = shown[:: hop // 2]
        if len(spaced) < 2 * _WIPE_BANDS:
            break
        batches = np.array_split(np.stack([spaced[:-2], spaced[2:]]), len(spaced) // 256 + 1, axis=1)
        steps = np.concatenate([difference(*luma(frames[pairs])) @ _bands() for pairs in batches])
        padded = np.pad(steps, ((4, 4), (0, 0)), "edge")
        is_peak = (steps >= padded[3:-5]) & (steps > padded[5:-3])
        jumps = is_peak & (steps > padded[:-8] + padded[8:] + _LEAST_WIPE)
        for shape in np.split(jumps.T, len(jumps.T) // _WIPE_BANDS):
            for start, stop in (*_sweeps(shape), *_sweeps(shape[::-1])):
                first, last = spaced[[max(start - 2, 0), min(stop + 4, len(spaced) - 1)]].tolist()
                is_cut = any(first < cut <= last for cut in cuts)
                if not is_cut and likeness(frames[first], frames[last]) < _SAME_VIEW_LATER:
                    size = float(distance(frames[first], frames[last]))
                    yield _Blend(first, int(spaced[(start + stop) // 2 + 1]), last, size)


@cache
def _bands() -> Floats:
    """[pixels, shapes × bands]: the bands' means for straight, slanted, barn-door, iris and clock wipes."""
    y, x = np.indices((SIDE, SIDE)).reshape(2, -1) - (SIDE - 1) / 2
    orders = np.array([x, y, x + y, x - y, abs(x), abs(y), np.hypot(x, y), np.arctan2(-x, y)])
    bands = orders.argsort(kind="stable").argsort() * _WIPE_BANDS // SIDE**2
    weights: Floats = np.eye(_WIPE_BANDS, dtype=np.float32)[bands.T] * _WIPE_BANDS / SIDE**2
    return weights.reshape(SIDE**2, -1)


def _sweeps(jumps: NDArray[np.bool_]) -> Iterator[tuple[int, int]]:
    """From [bands, times], the times at which a jump starts and stops that goes through the bands in turn."""
    for start in np.flatnonzero(jumps[0]).tolist():
        at = start
        for band in jumps[1:]:
            following = band[at + 1 : at + 5].tolist()
            if True not in following:
                break
            at += 1 + following.index(True)
        else:
            yield start, at


def _peaks(values: Floats, reach: int) -> Ints:
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(values, reach), 2 * reach + 1)
    return np.flatnonzero((values > 0) & (windows.argmax(axis=1) == reach))


def _narrowed(frames: Thumbnails, first: int, last: int) -> _Blend:
    """The part of a window in which nearly all of its change happens."""
    gone, left = (distance(frames[first : last + 1], frames[end]) for end in (first, last))
    progress = np.maximum.accumulate(gone / (gone + left))
    start, middle, end = (first + np.searchsorted(progress, [0.1, 0.5, 0.9])).tolist()
    return _Blend(start - 1, middle, end, float(gone[-1]))


def _touches(blend: _Blend, span: Span, times_s: Floats) -> bool:
    return times_s[blend.first] - _NEARBY_S < span.end_s and span.start_s < times_s[blend.last] + _NEARBY_S


def _largest_apart(blends: list[_Blend], times_s: Floats) -> list[_Blend]:
    """Windows of several lengths find the same blend."""
    taken = np.zeros(len(times_s), bool)
    starts, ends = _around(times_s, _NEARBY_S)
    kept = []
    for blend in sorted(blends, key=lambda blend: -blend.size):
        if not taken[blend.first : blend.last + 1].any():
            taken[starts[blend.first] : ends[blend.last]] = True
            kept.append(blend)
    return kept


def _join_fades(frames: Thumbnails, times_s: Floats, cuts: list[int], blends: list[_Blend]) -> list[_Blend]:
    """A fade out and in is one change, in its blank middle. At a cut or the video's ends, a fade is none."""
    for first, end in runs(is_blank(frames)):
        dip = Span(times_s[first], times_s[end - 1])
        fades = [blend for blend in blends if _touches(blend, dip, times_s)]
        if dip.duration_s > _LONGEST_DIP_S or not fades:
            continue
        blends = [blend for blend in blends if blend not in fades]
        if first > 0 and end < len(frames) and not any(first <= cut <= end for cut in cuts):
            blends.append(_Blend(first, (first + end) // 2, end, max(fade.size for fade in fades)))
    return blends
