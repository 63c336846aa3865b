from pathlib import Path
from statistics import fmean

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from adsray.core.time import Span
from adsray.labels import LabelledScene, PredictedScene, read_predictions, read_scenes, read_tags, tile
from adsray.metrics import score_structure, spearman
from tests.metrics import plain

CHALLENGE = Path(__file__).parents[3] / "shared/data/challenge"
needs_challenge = pytest.mark.skipif(not CHALLENGE.exists(), reason="the challenge's sample files are absent")

# Coarse grids make tied scores, tied IoUs and IoUs exactly at a threshold common.
spans = st.builds(
    lambda start, length: Span(start / 4, (start + length) / 4), st.integers(0, 8), st.integers(1, 10)
)
tags = st.sampled_from("abc")
scores = st.integers(0, 5).map(lambda n: n / 5)
true_scenes = st.builds(LabelledScene, spans, st.sets(tags, min_size=1).map(sorted).map(tuple))
predicted_scenes = st.builds(PredictedScene, spans, scores, st.dictionaries(tags, scores, min_size=1))


def videos(scenes):
    in_a_video = st.lists(scenes, max_size=6, unique_by=lambda scene: scene.span)
    return st.dictionaries(st.sampled_from("xyz"), in_a_video, min_size=2)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(videos(true_scenes), videos(predicted_scenes))
@example({}, {})
@example(  # More proposals than the AUC's budget.
    {"x": [LabelledScene(Span(0, 9), ("a",)), LabelledScene(Span(9, 16), ("a",))]},
    {"x": [PredictedScene(Span(n % 13, 14 + n // 13), n * 37 % 101, {"a": n}) for n in range(150)]},
)
def test_the_scores_equal_their_plain_definitions(truth, predicted):
    result = score_structure(truth, predicted, list("abc"))
    aps = {
        tag: fmean(plain.average_precision(truth, predicted, tag, t) for t in plain.THRESHOLDS)
        for tag in "abc"
    }
    assert result.ap_by_tag == pytest.approx(aps)
    assert result.map == pytest.approx(fmean(aps.values()))
    assert result.boundary_f1 == pytest.approx(plain.boundary_f1(truth, predicted))
    assert result.auc == pytest.approx(plain.auc(truth, predicted))
    assert result.auc_f1 == pytest.approx(result.auc * result.boundary_f1)

    backwards = [{video: side[video][::-1] for video in reversed(side)} for side in (truth, predicted)]
    assert score_structure(*backwards, list("abc")) == result


TRUTH = {"x": [LabelledScene(Span(0, 4), ("story",)), LabelledScene(Span(4, 10), ("end card",))]}


def cut_at(time_s):
    return {
        "x": [
            PredictedScene(Span(0, time_s), 1, {"Story": 1}),
            PredictedScene(Span(time_s, 10), 1, {"end_card": 1}),
        ]
    }


def test_a_perfect_answer_in_another_spelling():
    result = score_structure(TRUTH, cut_at(4))
    assert (result.map, result.boundary_f1, result.boundary_precision, result.boundary_recall) == (1, 1, 1, 1)
    assert result.auc == pytest.approx(0.9875)


def test_half_a_second_off_is_a_miss():
    result = score_structure(TRUTH, cut_at(4.5))
    assert result.boundary_f1 == 0
    assert result.ap_by_tag == pytest.approx({"story": 0.8, "end card": 0.9})


def test_a_listed_tag_that_the_truth_never_uses_scores_zero():
    assert score_structure(TRUTH, cut_at(4), ["story", "end card", "animal"]).map == pytest.approx(2 / 3)


@needs_challenge
def test_the_organisers_values():
    result = score_structure(
        read_scenes(CHALLENGE / "case_truth.json"),
        read_predictions(CHALLENGE / "case_predictions.json"),
        [tag.name for tag in read_tags(CHALLENGE / "case_label_id.txt")],
    )
    assert (result.map, result.boundary_f1) == pytest.approx((0.2123277, 0.8230277), abs=1e-7)


@needs_challenge
def test_all_of_ads_1k_loads_and_tiles():
    labels = read_scenes(CHALLENGE / "ads1k_labels.json")
    tiled = [tile(scenes, scenes[-1].span.end_s) for scenes in labels.values()]
    assert (len(tiled), sum(map(len, tiled))) == (942, 13_096)


def test_spearman_gives_ties_their_mean_rank():
    assert spearman([1, 2, 2, 9], [0.1, 0.2, 0.3, 0.4]) == pytest.approx(0.9**0.5)


@pytest.mark.parametrize("values", [[], [1], [2, 2, 2], [1, 2, float("nan")]])
def test_spearman_is_none_where_it_is_undefined(values):
    assert spearman(values, range(len(values))) is None
    assert spearman(range(len(values)), values) is None
