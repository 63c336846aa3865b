"""Scenes from ranges drawn on a timeline, where each tag may have ranges of its own."""

from collections.abc import Sequence
from itertools import pairwise
from statistics import median_low

from adsray.core.errors import AdsrayError
from adsray.core.time import CLIP_S, Span
from adsray.labels.challenge import MAX_SCENES_PER_VIDEO, check_scene_count
from adsray.labels.tiling import MAX_OVERLAP_S
from adsray.labels.types import LabelledScene

MAX_RANGES_PER_VIDEO = 5 * MAX_SCENES_PER_VIDEO
SAME_EDGE_S = CLIP_S
"""Edges drawn by hand seldom meet on one frame."""


def scenes_of_ranges(ranges: Sequence[LabelledScene]) -> list[LabelledScene]:
    """Ranges that follow one another are scenes as they are. Otherwise each edge starts a scene."""
    if len(ranges) > MAX_RANGES_PER_VIDEO:
        raise AdsrayError(f"has {len(ranges)} ranges, and the limit for a video is {MAX_RANGES_PER_VIDEO}")
    spans = sorted({each.span for each in ranges})
    if all(_follows(*pair) for pair in pairwise(spans)):
        return list(ranges)
    edges = _edges(spans)
    check_scene_count(len(edges) - 1)
    edge_at = {time_s: number for number, times_s in enumerate(edges) for time_s in times_s}
    tags: dict[int, dict[str, None]] = {}
    for span, names in ranges:
        for scene in range(edge_at[span.start_s], edge_at[span.end_s]):
            tags.setdefault(scene, {}).update(dict.fromkeys(names))
    pieces = [Span(*ends) for ends in pairwise(map(median_low, edges))]
    return [LabelledScene(pieces[scene], tuple(tags[scene])) for scene in sorted(tags)]


def _follows(first: Span, second: Span) -> bool:
    overlap_s = first.end_s - second.start_s
    return overlap_s <= min(MAX_OVERLAP_S, first.duration_s / 2, second.duration_s / 2)


def _edges(spans: Sequence[Span]) -> list[list[float]]:
    """The times that stand for each edge. The two ends of a range are never one edge, however short it is."""
    latest_start_s = {span.end_s: span.start_s for span in spans}
    edges: list[list[float]] = []
    for time_s in sorted({time_s for span in spans for time_s in span}):
        if edges and time_s - edges[-1][0] <= SAME_EDGE_S and latest_start_s.get(time_s, -1) < edges[-1][0]:
            edges[-1].append(time_s)
        else:
            edges.append([time_s])
    return edges
