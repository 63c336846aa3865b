import json

import pytest

from adsray.core.errors import AdsrayError
from adsray.core.results import Analysis, Scene, Shot, TagScore
from adsray.export.challenge import to_submission
from adsray.labels import read_predictions

ANALYSIS = Analysis(
    video="a.mp4",
    duration_s=4,
    width=16,
    height=9,
    interestingness=None,
    scenes=[Scene(start_s=0, end_s=4, confidence=0.5, tags=[TagScore(name="story", score=0.8)])],
    shots=[Shot(start_s=0, end_s=4, keyframe_s=1, frames=(0, 99))],
    captions=[],
)


def test_the_layout_and_the_way_back(tmp_path):
    submission = to_submission([ANALYSIS])
    assert submission == {"a.mp4": {"result": [{"segment": [0, 4], "labels": ["story"], "scores": [0.4]}]}}
    (tmp_path / "submission.json").write_text(json.dumps(submission))
    [scene] = read_predictions(tmp_path / "submission.json")["a.mp4"]
    assert (scene.span, scene.scores) == ((0, 4), {"story": 0.4})


def test_a_repeated_name_would_lose_a_video():
    with pytest.raises(AdsrayError, match=r"two videos are named a\.mp4"):
        to_submission([ANALYSIS, ANALYSIS])
