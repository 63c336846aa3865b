"""Results in the layouts of the Tencent challenge and of MediaEval."""

import csv
import io
import json
import posixpath
from collections.abc import Iterable, Iterator
from typing import Any

from adsray.core.errors import AdsrayError
from adsray.core.results import Analysis, Result
from adsray.labels import PredictedScene
from adsray.labels.mediaeval import item_in

INTERESTING_FROM = 0.5


def to_challenge(results: Iterable[Result]) -> Iterator[str]:
    """A tag's score is its probability times its scene's confidence."""
    submission: dict[str, Any] = {}
    for analysis in _analyses(results):
        if analysis.video in submission:
            raise AdsrayError(f"two videos are named {analysis.video}, and a submission can hold only one")
        entries = [
            {"segment": list(span), "labels": list(scores), "scores": list(scores.values())}
            for span, _, scores in map(PredictedScene.of, analysis.scenes)
        ]
        submission[analysis.video] = {"result": entries}
    yield json.dumps(submission, ensure_ascii=False) + "\n"


def to_mediaeval(results: Iterable[Result]) -> Iterator[str]:
    """video,name,decision,confidence for each shot. A file that the task names as an item is one line."""
    seen = set()
    for analysis in _analyses(results):
        for video, name, score in _items(analysis):
            if (video, name) in seen:
                raise AdsrayError(f"two videos would both be {video},{name}, and a run can hold only one")
            seen.add((video, name))
            line = io.StringIO()
            csv.writer(line, lineterminator="\n").writerow(
                [video, name, int(score >= INTERESTING_FROM), score]
            )
            yield line.getvalue()


def _items(analysis: Analysis) -> list[tuple[str, str, float]]:
    if analysis.interestingness is None:
        raise AdsrayError("a MediaEval run needs a model with an interestingness part")
    if item := item_in(analysis.video):
        return [(*item, analysis.interestingness)]
    video = posixpath.splitext(analysis.video)[0]
    # A run lists every shot, so those outside the ad, which have no score, come last.
    return [
        (video, "{}-{}.mp4".format(*s.frames), s.interestingness or 0.0) for s in analysis.shots if s.frames
    ]


def _analyses(results: Iterable[Result]) -> Iterator[Analysis]:
    return (result for result in results if isinstance(result, Analysis))
