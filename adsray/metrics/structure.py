"""The scores of predicted scenes and tags: the challenge's mAP, boundary F1 and ActivityNet's AUC."""

import logging
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict

from adsray.core.arrays import Floats, Ints
from adsray.core.errors import AdsrayError, bulleted
from adsray.core.storage import Address
from adsray.core.time import Span, iou
from adsray.labels import (
    LabelledScene,
    PredictedScene,
    match_videos,
    read_predictions,
    read_scenes,
    read_tags,
    tag_key,
    tags_of,
)

IOU_THRESHOLDS: list[float] = np.linspace(0.5, 0.95, 10).tolist()
BOUNDARY_TOLERANCE_S = 0.5
MAX_PROPOSALS = 100

logger = logging.getLogger(__name__)


class Video(NamedTuple):
    truth: Sequence[LabelledScene]
    predicted: Sequence[PredictedScene]

    def ious(self) -> Floats:
        """Shaped [predicted, true]."""
        predicted = np.array([scene.span for scene in self.predicted], dtype=float).reshape(-1, 1, 2)
        return iou(predicted, np.array([scene.span for scene in self.truth], dtype=float).reshape(1, -1, 2))


class StructureScores(BaseModel):
    """Each is a fraction, and higher is better."""

    model_config = ConfigDict(frozen=True)

    map: float
    boundary_f1: float
    boundary_precision: float
    boundary_recall: float
    auc: float
    auc_f1: float
    ap_by_tag: dict[str, float]


def evaluate_structure(truth: Address, predictions: Address, tags: Address | None) -> StructureScores:
    """Score a submission, or the lines that `analyze` prints, against a label file."""
    true, predicted = read_scenes(truth), read_predictions(predictions)
    true_name = {found: name for name, found in match_videos(true, {n: n for n in predicted}).items()}
    if not true_name:
        raise AdsrayError(f"{truth} and {predictions} have no video in common")
    if missing := sorted(set(true) - set(true_name.values())):
        logger.warning("These videos have no predictions, and count as missed:%s", bulleted(missing))
    if extra := sorted(set(predicted) - set(true_name)):
        logger.warning("These videos have no labels, and are left out:%s", bulleted(extra))
    names = [tag.name for tag in tags_of(true, read_tags(tags))] if tags else None
    return score_structure(true, {name: predicted[found] for found, name in true_name.items()}, names)


def score_structure(
    truth: Mapping[str, Sequence[LabelledScene]],
    predicted: Mapping[str, Sequence[PredictedScene]],
    tags: Sequence[str] | None = None,
) -> StructureScores:
    """Scores pooled over videos, with mAP averaged over `tags` or else over the truth's own.

    A video without predictions is all misses, and predictions for a video without truth are all wrong.
    """
    # Sorted, so that ties are broken the same way whatever order the files have.
    videos = [
        Video(sorted(truth.get(name, ())), sorted(predicted.get(name, ()), key=lambda scene: scene.span))
        for name in sorted({*truth, *predicted})
    ]
    aps = ap_by_tag(videos, [tag.name for tag in tags_of(truth)] if tags is None else tags)
    precision, recall, f1 = score_boundaries(videos)
    auc = recall_auc(videos)
    return StructureScores(
        map=fmean(aps.values()) if aps else 0.0,
        boundary_f1=f1,
        boundary_precision=precision,
        boundary_recall=recall,
        auc=auc,
        auc_f1=auc * f1,
        ap_by_tag=aps,
    )


def ap_by_tag(videos: Sequence[Video], tags: Iterable[str]) -> dict[str, float]:
    """Each tag's AP, as the challenge's organisers compute it. Equal scores rank in the order given."""
    true_counts = Counter(tag_key(tag) for video in videos for scene in video.truth for tag in scene.tags)
    scores: dict[str, list[float]] = defaultdict(list)
    hits: dict[str, list[int]] = defaultdict(list)
    for video in videos:
        hit_at = _hits(video)
        for place, scene in enumerate(video.predicted):
            for name, score in scene.scores.items():
                key = tag_key(name)
                scores[key].append(score)
                hits[key].append(hit_at.get((place, name), 0))
    keys = {tag: tag_key(tag) for tag in tags}
    return {
        tag: _average_precision(np.array(scores[key]), np.array(hits[key], dtype=int), true_counts[key])
        for tag, key in keys.items()
    }


def _hits(video: Video) -> dict[tuple[int, str], int]:
    """For a predicted scene's place and tag, a bit for each threshold at which it takes a true scene."""
    ious = video.ious()
    true_keys = [{tag_key(tag) for tag in scene.tags} for scene in video.truth]
    claims = sorted(
        (-score, place, name, -float(ious[place, target]), target)
        for place, target in np.argwhere(ious >= IOU_THRESHOLDS[0]).tolist()
        for name, score in video.predicted[place].scores.items()
        if tag_key(name) in true_keys[target]
    )
    hits: dict[tuple[int, str], int] = defaultdict(int)
    taken: dict[tuple[int, str], int] = defaultdict(int)
    for _, place, name, negated_iou, target in claims:
        reached = (1 << bisect_right(IOU_THRESHOLDS, -negated_iou)) - 1
        won = reached & ~hits[place, name] & ~taken[target, tag_key(name)]
        hits[place, name] |= won
        taken[target, tag_key(name)] |= won
    return hits


def _average_precision(scores: Floats, hits: Ints, true_count: int) -> float:
    if not true_count:
        return 0.0
    ranked = hits[np.argsort(-scores, kind="stable")]
    area = 0.0
    for bit in range(len(IOU_THRESHOLDS)):
        ranks = np.flatnonzero(ranked >> bit & 1) + 1
        precisions = np.arange(1, len(ranks) + 1) / ranks
        # All-point interpolation: a hit counts with the best precision at its recall or above.
        area += float(np.maximum.accumulate(precisions[::-1]).sum())
    return area / true_count / len(IOU_THRESHOLDS)


def score_boundaries(videos: Sequence[Video]) -> tuple[float, float, float]:
    """Precision, recall and F1, pooled over videos. A ratio with nothing to count is 0."""
    true_count = predicted_count = matched = 0
    for video in videos:
        truth = _inner_boundaries(scene.span for scene in video.truth)
        predicted = _inner_boundaries(scene.span for scene in video.predicted)
        true_count += len(truth)
        predicted_count += len(predicted)
        matched += _count_matches(truth, predicted)
    f1 = 2 * matched / max(true_count + predicted_count, 1)
    return matched / max(predicted_count, 1), matched / max(true_count, 1), f1


def _inner_boundaries(spans: Iterable[Span]) -> list[float]:
    """Where scenes start, but for the first. A boundary with a gap in it lies at the gap's end."""
    return sorted({span.start_s for span in spans})[1:]


def _count_matches(truth: list[float], predicted: list[float]) -> int:
    """In order of time, each takes the earliest free one in reach, which makes the most pairs."""
    matched = free = 0
    for time_s in predicted:
        while free < len(truth) and time_s - truth[free] >= BOUNDARY_TOLERANCE_S:
            free += 1
        if free < len(truth) and truth[free] - time_s < BOUNDARY_TOLERANCE_S:
            matched += 1
            free += 1
    return matched


def recall_auc(videos: Sequence[Video]) -> float:
    """Average recall from 1 proposal a video to 100. The area is divided by 100, so 0.99 is the most."""
    labelled = [video for video in videos if video.truth]
    budget = MAX_PROPOSALS * len(labelled)
    share = budget / max(sum(len(video.predicted) for video in videos), 1)
    counts = [min(int(len(video.predicted) * share), len(video.predicted)) for video in labelled]
    if not any(counts):
        return 0.0
    # At each point of the curve, every video offers the same share of its own proposals.
    shares = np.arange(1, MAX_PROPOSALS + 1) / MAX_PROPOSALS * (budget / sum(counts))
    recalled = np.zeros(MAX_PROPOSALS)
    for video, count in zip(labelled, counts, strict=True):
        order = np.argsort([-scene.confidence for scene in video.predicted], kind="stable")
        best_ious = np.maximum.accumulate(video.ious()[order], axis=0)
        found = np.searchsorted(IOU_THRESHOLDS, best_ious, side="right").sum(axis=1)
        recalled += np.append(0, found)[np.minimum((count * shares).astype(int), count)]
    recall = recalled / len(IOU_THRESHOLDS) / sum(len(video.truth) for video in labelled)
    return float(np.trapezoid(recall)) / MAX_PROPOSALS
