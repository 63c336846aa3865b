"""How well the boundaries between scenes are found."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from adsray.core.time import Span
from adsray.metrics.video import Video

TOLERANCE_S = 0.5


class BoundaryScores(NamedTuple):
    precision: float
    recall: float
    f1: float


def score_boundaries(videos: Sequence[Video]) -> BoundaryScores:
    """Pooled over videos. A ratio with nothing to count is 0."""
    true_count = predicted_count = matched = 0
    for video in videos:
        truth = _inner_boundaries(scene.span for scene in video.truth)
        predicted = _inner_boundaries(scene.span for scene in video.predicted)
        true_count += len(truth)
        predicted_count += len(predicted)
        matched += _count_matches(truth, predicted)
    return BoundaryScores(
        precision=matched / max(predicted_count, 1),
        recall=matched / max(true_count, 1),
        f1=2 * matched / max(true_count + predicted_count, 1),
    )


def _inner_boundaries(spans: Iterable[Span]) -> list[float]:
    """Where scenes start, but for the first. A boundary with a gap in it lies at the gap's end."""
    return sorted({span.start_s for span in spans})[1:]


def _count_matches(truth: list[float], predicted: list[float]) -> int:
    """In order of time, each takes the earliest free one in reach, which makes the most pairs."""
    matched = free = 0
    for time_s in predicted:
        while free < len(truth) and time_s - truth[free] >= TOLERANCE_S:
            free += 1
        if free < len(truth) and truth[free] - time_s < TOLERANCE_S:
            matched += 1
            free += 1
    return matched
