"""The metrics written as their definitions read, with no thought for speed."""

import numpy as np
from scipy.optimize import linear_sum_assignment

THRESHOLDS = np.linspace(0.5, 0.95, 10)


def iou(a, b):
    shared = max(0, min(a.end_s, b.end_s) - max(a.start_s, b.start_s))
    return shared / (a.duration_s + b.duration_s - shared)


def average_precision(truth, predicted, tag, threshold):
    free = {
        video: [scene.span for scene in sorted(scenes) if tag in scene.tags]
        for video, scenes in truth.items()
    }
    total = sum(map(len, free.values()))
    ranked = sorted(
        (-scene.scores[tag], video, scene.span)
        for video, scenes in predicted.items()
        for scene in scenes
        if tag in scene.scores
    )
    hits = []
    for _, video, span in ranked:
        best = max(free.get(video, []), key=lambda true: iou(span, true), default=None)
        hits.append(best is not None and iou(span, best) >= threshold)
        if hits[-1]:
            free[video].remove(best)
    precisions = [sum(hits[:rank]) / rank for rank in range(1, len(hits) + 1)]
    return sum(max(precisions[place:]) / total for place, hit in enumerate(hits) if hit)


def boundary_f1(truth, predicted):
    matched = total = 0
    for video in {*truth, *predicted}:
        true, found = (
            sorted({scene.span.start_s for scene in side.get(video, [])})[1:] for side in (truth, predicted)
        )
        near = np.abs(np.subtract.outer(true, found)) < 0.5
        matched += near[linear_sum_assignment(near, maximize=True)].sum()
        total += len(true) + len(found)
    return 2 * matched / total if total else 0


def auc(truth, predicted):
    truth = {video: scenes for video, scenes in truth.items() if scenes}
    ratio = 100 * len(truth) / max(sum(map(len, predicted.values())), 1)
    kept = {}
    for video in truth:
        ranked = sorted(predicted.get(video, []), key=lambda scene: (-scene.confidence, scene.span))
        kept[video] = ranked[: int(len(ranked) * ratio)]
    if not (total := sum(map(len, kept.values()))):
        return 0
    shares = np.arange(1, 101) / 100 * (100 * len(truth) / total)
    recalls = []
    for share in shares:
        best_ious = [
            max(
                (iou(true.span, scene.span) for scene in kept[video][: int(len(kept[video]) * share)]),
                default=0,
            )
            for video, scenes in truth.items()
            for true in scenes
        ]
        recalls.append(np.greater_equal.outer(best_ious, THRESHOLDS).mean())
    proposals = shares * total / len(truth)
    return np.trapezoid(recalls, proposals) / proposals[-1]
