"""ActivityNet's AUC: average recall against the average number of proposals a video."""

from collections.abc import Sequence

import numpy as np

from adsray.metrics.video import IOU_THRESHOLDS, Video

MAX_PROPOSALS = 100


def recall_auc(videos: Sequence[Video]) -> float:
    """The curve runs from 1 proposal to 100 and its area is divided by 100, so 0.99 is the most."""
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
