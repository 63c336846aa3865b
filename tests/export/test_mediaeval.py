import pytest

from adsray.core.errors import AdsrayError
from adsray.core.results import Analysis, Scene, Shot
from adsray.export.mediaeval import to_run
from adsray.labels.mediaeval import read_run


def analysis(video, score=0.75):
    shots = [
        Shot(start_s=0, end_s=1, keyframe_s=0, frames=(0, 24), interestingness=score),
        Shot(start_s=1, end_s=2, keyframe_s=1, frames=(25, 49), interestingness=score and score / 3),
    ]
    scenes = [Scene(start_s=0, end_s=2, confidence=0, tags=[])]
    facts = {"duration_s": 2, "width": 1, "height": 1, "captions": []}
    return Analysis(video=video, interestingness=score, scenes=scenes, shots=shots, **facts)


def test_a_line_for_each_shot_or_for_a_file_that_is_one():
    assert list(to_run(map(analysis, ["spot.mp4", "video_3/images/7_0-9.jpg"]))) == [
        "spot,0-24.mp4,1,0.75",
        "spot,25-49.mp4,0,0.25",
        "video_3,7_0-9.jpg,1,0.75",
    ]


def test_it_reads_back(tmp_path):
    (tmp_path / "run.txt").write_text("\n".join(to_run([analysis("red, white.mp4")])))
    assert read_run(tmp_path / "run.txt") == {"red, white": {"0-24.mp4": 0.75, "25-49.mp4": 0.25}}


@pytest.mark.parametrize(
    ("analyses", "message"),
    [
        ([("a.mp4", None)], "needs a model with an interestingness part"),
        ([("a.mp4",), ("a.mov",)], "two videos"),
    ],
)
def test_faults(analyses, message):
    with pytest.raises(AdsrayError, match=message):
        list(to_run(analysis(*each) for each in analyses))
