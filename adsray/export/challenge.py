"""Submissions in the Tencent challenge's layout."""

from collections.abc import Iterable
from typing import Any

from adsray.core.errors import AdsrayError
from adsray.core.results import Analysis
from adsray.labels import PredictedScene


def to_submission(analyses: Iterable[Analysis]) -> dict[str, Any]:
    """Ready for `json.dumps`. A tag's score is its probability times its scene's confidence."""
    submission: dict[str, Any] = {}
    for analysis in analyses:
        if analysis.video in submission:
            raise AdsrayError(f"two videos are named {analysis.video}, and a submission can hold only one")
        submission[analysis.video] = {
            "result": [_entry(PredictedScene.of(scene)) for scene in analysis.scenes]
        }
    return submission


def _entry(scene: PredictedScene) -> dict[str, Any]:
    return {"segment": list(scene.span), "labels": list(scene.scores), "scores": list(scene.scores.values())}
