"""Makes labelled scenes cover their video, as training needs."""

from collections.abc import Sequence
from itertools import pairwise

from adsray.core.errors import AdsrayError
from adsray.core.time import Span
from adsray.labels.types import LabelledScene

# People leave transitions out, and those take up to 1.5 s in Ads-1k. They seldom label a moment twice.
MAX_GAP_S = 2.0
MAX_OVERLAP_S = 1.0


def tile(scenes: Sequence[LabelledScene], duration_s: float) -> list[LabelledScene]:
    """The same scenes from 0 to the video's end, meeting in the middle of each small gap or overlap."""
    if not scenes:
        raise AdsrayError("has no scenes")
    ordered = sorted(scenes)
    spans = [scene.span for scene in ordered]
    names = [f"scene {number} ({start:g} to {end:g} s)" for number, (start, end) in enumerate(spans, 1)]
    for name, span in zip(names, spans, strict=True):
        if span.start_s >= duration_s or _exceeds(span.end_s - duration_s, MAX_OVERLAP_S):
            raise AdsrayError(f"{name} goes past the video's end at {duration_s:g} s")

    _check_gap(spans[0].start_s, f"before {names[0]}")
    joints = [
        _joint(*pair, " and ".join(both)) for pair, both in zip(pairwise(spans), pairwise(names), strict=True)
    ]
    _check_gap(duration_s - spans[-1].end_s, f"between {names[-1]} and the video's end")

    tiles = [Span(*ends) for ends in pairwise([0.0, *joints, duration_s])]
    for name, span in zip(names, tiles, strict=True):
        if span.duration_s <= 0:
            raise AdsrayError(f"{name} has no time of its own")
    return [scene._replace(span=span) for scene, span in zip(ordered, tiles, strict=True)]


def _joint(first: Span, second: Span, names: str) -> float:
    overlap_s = first.end_s - second.start_s
    _check_gap(-overlap_s, f"between {names}")
    if second.end_s <= first.end_s or second.start_s == first.start_s:
        raise AdsrayError(f"{names} lie one inside the other. Split the longer one")
    if _exceeds(overlap_s, MAX_OVERLAP_S):
        raise AdsrayError(
            f"{names} overlap by {overlap_s:g} s. Overlaps of up to {MAX_OVERLAP_S:g} s are closed"
        )
    return (first.end_s + second.start_s) / 2


def _check_gap(gap_s: float, where: str) -> None:
    if _exceeds(gap_s, MAX_GAP_S):
        raise AdsrayError(
            f"{gap_s:g} s {where} belong to no scene. Gaps of up to {MAX_GAP_S:g} s are closed; "
            "make a longer one a scene, with or without tags"
        )


def _exceeds(length_s: float, limit_s: float) -> bool:
    return round(length_s, 3) > limit_s
