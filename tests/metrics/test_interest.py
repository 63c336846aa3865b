import json

import numpy as np
import pytest
import pytrec_eval
from hypothesis import given, settings
from hypothesis import strategies as st

from adsray.core.errors import AdsrayError
from adsray.core.time import Span
from adsray.labels import Rating
from adsray.metrics import (
    evaluate_interest,
    mean_average_precision,
    paired_bootstrap,
    score_interest,
    spearman,
)

NAMES = st.sampled_from([f"{start}-{start + 7}.mp4" for start in range(0, 120, 8)] + ["Z", "a", "é"])
TIES = st.sampled_from([0.0, -0.0, 0.5, 0.5 + 1e-12, 0.5 + 1e-6, 1.0])
QUERY = st.tuples(
    st.dictionaries(NAMES, st.integers(0, 1), min_size=1),
    st.sampled_from([1, 14]).flatmap(
        lambda size: st.dictionaries(NAMES, TIES | st.floats(-9, 9), min_size=size)
    ),
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.dictionaries(st.sampled_from("abc"), QUERY, min_size=1))
def test_map_equals_trec_evals(queries):
    labels, run = ({query: pair[side] for query, pair in queries.items()} for side in (0, 1))
    theirs = pytrec_eval.RelevanceEvaluator(labels, {"map", "map_cut.10"}).evaluate(run).values()
    relevant = {query: {name for name in each if each[name]} for query, each in labels.items()}
    for measure, cutoff in (("map", None), ("map_cut_10", 10)):
        expected = np.mean([scores[measure] for scores in theirs])
        assert mean_average_precision(relevant, run, cutoff=cutoff) == pytest.approx(expected, abs=1e-12)


@pytest.fixture
def evaluate(tmp_path):
    def evaluate(truth, predictions):
        (tmp_path / "truth").write_text(truth)
        (tmp_path / "predictions").write_text(predictions)
        return evaluate_interest(tmp_path / "truth", tmp_path / "predictions")

    return evaluate


def test_a_run_that_leaves_out_a_video_misses_it(evaluate, caplog):
    labels = "v0,0-9.mp4,1,0.9,1\nv0,10-19.mp4,0,0.2,2\nv1,0-9.mp4,1,0.5,1"
    scores = evaluate(labels, "v0,0-9.mp4,0,0.1\nv0,10-19.mp4,1,0.8")
    assert (scores.map, scores.map_at_10, scores.spearman) == pytest.approx((0.25, 0.25, -1))
    assert "lacks 1 of the 3" in caplog.text
    with pytest.raises(AdsrayError, match="none of the labelled items"):
        evaluate(labels, "other,0-9.mp4,1,0.5")


def result(video, whole, first, second):
    spans = [
        {"start_s": 0, "end_s": 4, "interestingness": first},
        {"start_s": 4, "end_s": 9, "interestingness": second},
    ]
    scenes = [{"start_s": 0, "end_s": 9, "confidence": 0, "tags": [], "interestingness": whole}]
    shots = [span | {"keyframe_s": 4} for span in spans]
    facts = {"duration_s": 9, "width": 1, "height": 1, "captions": []}
    return json.dumps({"video": video, "interestingness": whole, "scenes": scenes, "shots": shots, **facts})


def test_a_rating_meets_the_span_that_fits_it_best(evaluate):
    truth = "video,start,end,score\na,0,4.2,1\na,4.2,9,3\na,,,2"
    assert evaluate(truth, result("a.mp4", 0.5, 0.1, 0.9)).spearman == pytest.approx(1)


def test_a_sweeps_table_is_scored_by_its_predicted_column(evaluate):
    table = "video,start_s,end_s,score,predicted\na,0,9,1,0.9\nb,0,7,2,0.1"
    assert evaluate("video,score\na,1\nb,2", table).spearman == pytest.approx(-1)
    assert evaluate(table, table).spearman == pytest.approx(-1)


@pytest.mark.parametrize(
    ("truth", "predictions", "message"),
    [
        ("video,score\na,1\nb,2", "video,score\na,1", "no scores for these rated videos:\n  - b"),
        ("video,score\na,1", "video,start,end,score\na,0,4,1\na,4,9,2", "a: has no score for the whole ad"),
        ("video,start,end,score\na,2,4,1", "video,score\na,1", "a: has no score for 2 to 4 s"),
        ("video,score\na,1", result("a", None, None, None), "line 1: a has no interestingness"),
        ("v0,0-9.mp4,1,0.9,1", result("v0", 0.5, 0.5, 0.5), "no rows of MediaEval's video,name,decision"),
    ],
)
def test_predictions_that_do_not_cover_the_truth(evaluate, truth, predictions, message):
    with pytest.raises(AdsrayError, match=message):
        evaluate(truth, predictions)


@pytest.mark.parametrize(
    ("scores", "expected"), [([1, 2, 3, 5, 4], 1 / 4), ([0, 1, 0, 0, 0, 0, 0], 1 / 2), ([1, 1, 1, 0], 1)]
)
def test_the_top_fifth_or_the_yeses_are_interesting(scores, expected):
    ratings = {"a": [Rating(Span(start, start + 1), score) for start, score in enumerate(scores)]}
    assert score_interest(ratings, {"a": -np.arange(len(scores))}).map == expected


def test_whole_files_are_ranked_within_their_folder():
    ratings = {name: [Rating(None, name.endswith("1"))] for name in ("a/0", "a/1", "b/0", "b/1")}
    assert score_interest(ratings, {"a/0": [1], "a/1": [2], "b/0": [3], "b/1": [4]}).map == 1


def test_the_bootstrap_pairs_methods_and_draws_groups_whole():
    truth, noise = np.random.default_rng(0).normal(size=(2, 40))
    good, poor, groups = truth + 0.2 * noise, truth + 2 * noise, np.arange(40)
    assert paired_bootstrap(spearman, truth, poor, poor, groups=groups, resamples=20) == (0, 0, 0)
    lead = paired_bootstrap(spearman, truth, good, poor, groups=groups, resamples=100)
    assert 0 < lead.low < lead.value == spearman(truth, good) - spearman(truth, poor) < lead.high
    *copies, groups = (np.tile(each, 5) for each in (truth, good, poor, groups))
    assert paired_bootstrap(spearman, *copies, groups=groups, resamples=100) == pytest.approx(lead)
