import json

import pytest

from adsray.core.errors import AdsrayError
from adsray.core.time import Span
from adsray.export.formats import write_results
from adsray.labels import PredictedScene, read_predicted_ratings, read_predictions, read_scenes
from tests.export import made_results

SPAN = {"start_s": 0, "end_s": 4}
ANALYSIS = {
    "video": "a.mp4",
    "duration_s": 4,
    "width": 16,
    "height": 9,
    "interestingness": None,
    "scenes": [{**SPAN, "confidence": 0.5, "tags": [{"name": "story", "score": 0.8}]}],
    "shots": [{**SPAN, "keyframe_s": 1}],
    "captions": [],
}
FAILURE = {"video": "b.mp4", "error": {"code": "no_video_track", "message": "b.mp4: no video"}}


@pytest.mark.parametrize(
    "content",
    [
        f"{json.dumps(ANALYSIS)}\n\n{json.dumps(FAILURE)}\n",
        json.dumps(ANALYSIS, indent=2) + json.dumps(FAILURE),
        json.dumps([ANALYSIS, FAILURE]),
    ],
    ids=["lines", "indented", "list"],
)
def test_results_rank_by_score_times_confidence(write, content):
    expected = {"a.mp4": [PredictedScene(Span(0, 4), 0.5, {"story": 0.4})], "b.mp4": []}
    assert read_predictions(write(content)) == expected


def test_adsrays_csv_reads_as_its_json_does(tmp_path):
    tags = [{"story": 0.9, "a, b": 0.1}, {"=end": 0.8}]
    results = [made_results.FAILURE, made_results.result("-final.mp4", tags=tags), made_results.STILL]
    for name in ("a.csv", "a.jsonl"):
        write_results(results, out=tmp_path / name)
    assert read_predictions(tmp_path / "a.csv") == read_predictions(tmp_path / "a.jsonl")
    assert read_predicted_ratings(tmp_path / "a.csv") == {
        "-final.mp4": [((0, 2), 0.5), ((2, 5), 0.5)],  # Its interestingness, not its confidence.
        "still.jpg": [(None, 0.5)],
    }
    write_results(results[:2], out=tmp_path / "b.csv")
    assert read_scenes(tmp_path / "b.csv") == {"-final.mp4": [((0, 2), ("story",)), ((2, 5), ("=end",))]}


def submission(**fields):
    return json.dumps({"video": {"result": [{"segment": ["0", "4.0"], "labels": ["a", "b"], **fields}]}})


def test_a_submission_with_numbers_as_strings(write):
    expected = {"video": [PredictedScene(Span(0, 4), 0.7, {"a": 0.2, "b": 0.7})]}
    assert read_predictions(write(submission(scores=["0.20", "0.70"]))) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no predictions"),
        ("video,start,end,tags\na,0,1,story", "no column named confidence"),
        ("video,start,end,confidence,tags\na,0,1,1,story", "no column of a tag's scores"),
        ("video,start,end,confidence,score_a\na,0,1,1,high", "row 2: 'high' is not a number"),
        (submission(), "video, scene 1: scores"),
        (submission(scores=[1]), "2 labels but 1 scores"),
        (submission(scores=[1, "nan"]), "finite"),
        (submission(scores=[1, 1], labels=["a", "A"]), "a label twice"),
        (submission(scores=[1, 1], segment=[4, 2]), "before its start"),
        ('{"a.mp4": {"annotations": []}}', "no list named 'result'"),
        (f"{json.dumps(FAILURE)}\n" * 2, "line 2: b.mp4 has a second result"),
        (f'{json.dumps(FAILURE)}\n{{"video": "c.mp4"}}', "line 2: duration_s"),
        (f'{json.dumps(FAILURE)}\n{{"video": "c.m', "line 2, column"),
    ],
)
def test_faults(write, content, message):
    with pytest.raises(AdsrayError, match=message):
        read_predictions(write(content))
