"""Predicted interestingness against ratings, or a MediaEval run against its labels."""

import logging
import posixpath
from collections import defaultdict
from collections.abc import Mapping, Sequence, Set

import numpy as np
from pydantic import BaseModel

from adsray.core.errors import AdsrayError, bulleted
from adsray.core.storage import Address
from adsray.core.time import Span, iou
from adsray.labels import Rating, match_videos, mediaeval, read_predicted_ratings, read_ratings
from adsray.labels.files import at
from adsray.labels.predictions import holds_predicted_ratings
from adsray.metrics.statistics import spearman

INTERESTING_SHARE = 0.2

logger = logging.getLogger(__name__)


class InterestScores(BaseModel):
    spearman: float | None
    map: float
    map_at_10: float


def evaluate_interest(truth: Address, predictions: Address) -> InterestScores:
    """Score a MediaEval run against its labels, or `analyze`'s lines or a table against ratings."""
    if mediaeval.holds_labels(truth):
        return score_run(mediaeval.read_labels(truth), mediaeval.read_run(predictions))
    if holds_predicted_ratings(truth) and not holds_predicted_ratings(predictions):
        logger.warning("%s is taken for the truth, though it looks like the predictions", truth)
    rated, predicted = read_ratings(truth), read_predicted_ratings(predictions)
    found = match_videos(rated, {name: name for name in predicted})
    if missing := [video for video in rated if video not in found]:
        raise AdsrayError(f"{predictions} has no scores for these rated videos:{bulleted(missing)}")
    scores = {}
    for video, ratings in rated.items():
        with at(f"{predictions}: {video}"):
            scores[video] = [_score_for(rating, predicted[found[video]]) for rating in ratings]
    return score_interest(rated, scores)


def score_run(
    labels: Mapping[str, Mapping[str, mediaeval.Label]], run: Mapping[str, Mapping[str, float]]
) -> InterestScores:
    """A labelled item that the run lacks counts as never found, and has no part in `spearman`."""
    items = [(video, name) for video in labels for name in labels[video]]
    shared = [(video, name) for video, name in items if name in run.get(video, ())]
    if not shared:
        raise AdsrayError(f"the run has none of the labelled items, such as {','.join(items[0])}")
    if len(shared) < len(items):
        logger.warning("The run lacks %d of the %d labelled items", len(items) - len(shared), len(items))
    relevant = {video: {name for name in each if each[name].interesting} for video, each in labels.items()}
    return InterestScores(
        spearman=spearman(
            [labels[video][name].score for video, name in shared],
            [run[video][name] for video, name in shared],
        ),
        map=mean_average_precision(relevant, run),
        map_at_10=mean_average_precision(relevant, run, cutoff=10),
    )


def score_interest(
    ratings: Mapping[str, Sequence[Rating]], predicted: Mapping[str, Sequence[float]]
) -> InterestScores:
    """For MAP, the top fifth of the ratings are the interesting ones, which for yes and no is the yeses.

    A query is an ad's spans, or the files of one folder that have one rating each.
    """
    scores = [rating.score for video in predicted for rating in ratings[video]]
    lowest, bar = np.quantile(scores, [0, 1 - INTERESTING_SHARE], method="higher")
    has_spans = any(len(ratings[video]) > 1 for video in predicted)
    labels: dict[str, dict[str, mediaeval.Label]] = defaultdict(dict)
    run: dict[str, dict[str, float]] = defaultdict(dict)
    for video, confidences in predicted.items():
        query = video if has_spans else posixpath.dirname(video)
        for number, ((_, score), confidence) in enumerate(zip(ratings[video], confidences, strict=True)):
            labels[query][f"{video}#{number}"] = mediaeval.Label(score >= bar and score > lowest, score)
            run[query][f"{video}#{number}"] = confidence
    return score_run(labels, run)


def _score_for(rating: Rating, predicted: Sequence[Rating]) -> float:
    """That of the predicted span that fits the rated one best."""
    timed = [(span, score) for span, score in predicted if isinstance(span, Span)]
    if rating.span is None:
        if whole := [score for span, score in predicted if span is None]:
            return whole[0]
        if len(timed) == 1 and timed[0][0].start_s == 0:  # How a sweep writes the whole ad.
            return timed[0][1]
        raise AdsrayError("has no score for the whole ad")
    fits = iou(np.array(rating.span), np.array([span for span, _ in timed]).reshape(-1, 2))
    if not fits.any():
        raise AdsrayError("has no score for {:g} to {:g} s".format(*rating.span))
    return timed[fits.argmax()][1]


def mean_average_precision(
    relevant: Mapping[str, Set[str]], run: Mapping[str, Mapping[str, float]], *, cutoff: int | None = None
) -> float:
    """As trec_eval has it, over the queries of `relevant`. `run` gives their items' confidences."""
    return float(
        np.mean([average_precision(items, run.get(query, {}), cutoff) for query, items in relevant.items()])
    )


def average_precision(relevant: Set[str], confidences: Mapping[str, float], cutoff: int | None) -> float:
    """Divides by all the relevant items, even if the cutoff leaves no room for them."""
    # trec_eval keeps scores in single precision, and among equals puts the last name first.
    with np.errstate(over="ignore"):
        ranked = sorted(confidences, key=lambda name: (np.float32(confidences[name]), name), reverse=True)
    ranks = [rank for rank, name in enumerate(ranked[:cutoff], 1) if name in relevant]
    return sum(found / rank for found, rank in enumerate(ranks, 1)) / max(len(relevant), 1)
