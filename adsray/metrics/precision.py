"""Average precision of (scene, tag) pairs, as the Tencent challenge's organisers compute it."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from adsray.core.arrays import Floats, Ints
from adsray.labels import tag_key
from adsray.metrics.video import IOU_THRESHOLDS, Video

_THRESHOLDS: list[float] = IOU_THRESHOLDS.tolist()


def ap_by_tag(videos: Sequence[Video], tags: Iterable[str]) -> dict[str, float]:
    """Each tag's AP, averaged over the IoU thresholds. Equal scores rank in the order given."""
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
        for place, target in np.argwhere(ious >= _THRESHOLDS[0]).tolist()
        for name, score in video.predicted[place].scores.items()
        if tag_key(name) in true_keys[target]
    )
    hits: dict[tuple[int, str], int] = defaultdict(int)
    taken: dict[tuple[int, str], int] = defaultdict(int)
    for _, place, name, negated_iou, target in claims:
        reached = (1 << bisect_right(_THRESHOLDS, -negated_iou)) - 1
        won = reached & ~hits[place, name] & ~taken[target, tag_key(name)]
        hits[place, name] |= won
        taken[target, tag_key(name)] |= won
    return hits


def _average_precision(scores: Floats, hits: Ints, true_count: int) -> float:
    if not true_count:
        return 0.0
    ranked = hits[np.argsort(-scores, kind="stable")]
    area = 0.0
    for bit in range(len(_THRESHOLDS)):
        ranks = np.flatnonzero(ranked >> bit & 1) + 1
        precisions = np.arange(1, len(ranks) + 1) / ranks
        # All-point interpolation: a hit counts with the best precision at its recall or above.
        area += float(np.maximum.accumulate(precisions[::-1]).sum())
    return area / true_count / len(_THRESHOLDS)
