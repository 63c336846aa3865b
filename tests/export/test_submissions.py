import json

import pytest

from adsray.core.errors import AdsrayError
from adsray.core.results import Shot
from adsray.export.submissions import to_challenge, to_mediaeval
from adsray.labels import read_predictions
from adsray.labels.mediaeval import read_run
from tests.export.made_results import FAILURE, result


def rated(video, score=0.75, second=0.25):
    shots = [
        Shot(start_s=0, end_s=1, keyframe_s=0, frames=(0, 24), interestingness=score),
        Shot(start_s=1, end_s=5, keyframe_s=1, frames=(25, 49), interestingness=second),
    ]
    return result(video, interestingness=score).model_copy(update={"shots": shots})


def test_the_challenges_layout_and_the_way_back(tmp_path):
    [text] = to_challenge([result("a.mp4", ends_s=[4], tags=[{"story": 0.5}]), FAILURE])
    entry = {"segment": [0, 4], "labels": ["story"], "scores": [0.375]}
    assert json.loads(text) == {"a.mp4": {"result": [entry]}}
    (tmp_path / "submission.json").write_text(text)
    [scene] = read_predictions(tmp_path / "submission.json")["a.mp4"]
    assert (scene.span, scene.scores) == ((0, 4), {"story": 0.375})


def test_a_line_for_each_shot_or_for_a_file_that_is_one():
    assert list(to_mediaeval(map(rated, ["spot.mp4", "video_3/images/7_0-9.jpg"]))) == [
        "spot,0-24.mp4,1,0.75\n",
        "spot,25-49.mp4,0,0.25\n",
        "video_3,7_0-9.jpg,1,0.75\n",
    ]


def test_a_run_reads_back_with_a_shot_outside_the_ad_last(tmp_path):
    (tmp_path / "run.txt").write_text("".join(to_mediaeval([rated("red, white.mp4", second=None)])))
    assert read_run(tmp_path / "run.txt") == {"red, white": {"0-24.mp4": 0.75, "25-49.mp4": 0}}


@pytest.mark.parametrize(
    ("render", "results", "message"),
    [
        (to_challenge, [result(), result()], r"two videos are named spot\.mp4"),
        (to_mediaeval, [rated("a.mp4", None)], "needs a model with an interestingness part"),
        (to_mediaeval, [rated("a.mp4"), rated("a.mov")], "two videos"),
    ],
)
def test_faults(render, results, message):
    with pytest.raises(AdsrayError, match=message):
        list(render(results))
