import pytest

import adsray
from adsray.core.errors import AdsrayError, UsageError
from adsray.export.formats import write_results
from tests.export.made_results import result

SCENES = "video,start,end,tags\nspot.mp4,0,2,story\nspot.mp4,2,5,end_card"
JSON = '{"spot.mp4": {"annotations": [{"segment": [0, 2], "labels": ["story"]}]}}'
RATINGS = "video,start,end,score\nspot.mp4,0,2,1\nspot.mp4,2,5,2"


@pytest.fixture
def files(tmp_path):
    def files(truth, format):
        (tmp_path / "truth").write_text(truth)
        write_results([result(), result("other.mp4")], format, tmp_path / "predictions")
        return tmp_path / "truth", tmp_path / "predictions"

    return files


@pytest.mark.parametrize("format", ["jsonl", "csv", "challenge"])
@pytest.mark.parametrize("truth", [SCENES, JSON])
def test_swapped_arguments_are_named(files, truth, format):
    truth, predictions = files(truth, format)
    assert adsray.evaluate(truth, predictions).map > 0
    with pytest.raises(UsageError, match="swapped"):
        adsray.evaluate(predictions, truth)


def test_videos_without_labels_do_not_lower_the_scores(files):
    scores = adsray.evaluate(*files(SCENES, "jsonl"))
    assert (scores.map, scores.boundary_f1) == (1, 1)


def test_swapped_ratings_are_named_or_remarked(files, caplog):
    truth, predictions = files(RATINGS, "jsonl")
    with pytest.raises(UsageError, match="swapped"):
        adsray.evaluate(predictions, truth)
    predictions.write_text("video,start,end,score,predicted\nspot.mp4,0,2,1,0.9\nspot.mp4,2,5,2,0.1")
    adsray.evaluate(predictions, truth)
    assert "looks like the predictions" in caplog.text


def test_another_fault_is_not_put_down_to_a_swap(files):
    with pytest.raises(AdsrayError, match=r"^\S*truth: row 3: 'soon' is not a time"):
        adsray.evaluate(*files(SCENES.replace("5", "soon"), "csv"))
