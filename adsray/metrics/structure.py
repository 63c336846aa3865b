"""All the scores of predicted scenes and tags."""

import logging
from collections.abc import Mapping, Sequence
from statistics import fmean

from pydantic import BaseModel, ConfigDict

from adsray.core.errors import AdsrayError, bulleted
from adsray.core.storage import Address
from adsray.labels import (
    LabelledScene,
    PredictedScene,
    match_videos,
    read_predictions,
    read_scenes,
    read_tags,
    tags_of,
)
from adsray.metrics.boundaries import score_boundaries
from adsray.metrics.precision import ap_by_tag
from adsray.metrics.recall import recall_auc
from adsray.metrics.video import Video

logger = logging.getLogger(__name__)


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
        logger.warning(
            "These videos have no labels, and their predictions count as wrong:%s", bulleted(extra)
        )
    names = [tag.name for tag in tags_of(true, read_tags(tags))] if tags else None
    return score_structure(true, {true_name.get(name, name): each for name, each in predicted.items()}, names)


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
    boundaries = score_boundaries(videos)
    auc = recall_auc(videos)
    return StructureScores(
        map=fmean(aps.values()) if aps else 0.0,
        boundary_f1=boundaries.f1,
        boundary_precision=boundaries.precision,
        boundary_recall=boundaries.recall,
        auc=auc,
        auc_f1=auc * boundaries.f1,
        ap_by_tag=aps,
    )
