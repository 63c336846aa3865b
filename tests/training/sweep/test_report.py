import random
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adsray.training.sweep.report import LEAST_TRIALS, importances, seconds_until_end, sweep_report
from adsray.training.sweep.trial import Trial


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.text += data


def trial(number, score=0.5, folds=3, **fields):
    usual = {
        "part": "structure",
        "settings": {},
        "status": "complete" if folds == 3 else "stopped",
        "fold_scores": [score - 0.1, score, score + 0.1][:folds],
        "pooled_scores": [score] * folds,
        "seconds": 10.0,
        "finished_at": 1.8e9 + 10 * number,
    }
    return Trial(number=number, **usual | fields)


def page_of(trials, winner=0):
    return Page(sweep_report(trials, {"model": "m", "structure": {"trial": winner, "metric": "map"}}))


def searched(count, score_of):
    draw = random.Random(0)
    tried = [
        {
            "structure.rate": 10 ** draw.uniform(-6, 0),
            "structure.noise": draw.random(),
            "structure.kind": draw.choice(["a", "b", None]),
            "structure.fixed": 1,
            "structure.decoding.weight": draw.random(),
        }
        for _ in range(count)
    ]
    return [trial(number, score_of(chosen), settings=chosen) for number, chosen in enumerate(tried)]


def test_it_shows_the_winner_its_folds_and_tags_but_no_partial_score():
    trials = [
        trial(0, 0.412),
        trial(1, 0.987, folds=1),
        trial(2, 0.456, scores={"ap_by_tag": {"片尾": 0.789}}),
        trial(3, folds=0, status="failed", error="the loss is not finite"),
    ]
    text = page_of(trials, winner=2).text
    assert "0.456 selection score (mAP), by trial 2" in text
    assert "as it stands scored 0.412" in text
    assert "From 0.356 to 0.556" in text
    assert all(shown in text for shown in ("片尾", "0.789", "Trial 3 failed: the loss is not finite"))
    assert "0.987" not in text


def test_each_part_has_its_own_winner():
    trials = [trial(0, -0.25, part="interest"), trial(0, 0.5)]
    summary = {"structure": {"trial": 0, "metric": "auc"}, "interest": {"trial": 0, "metric": "interest_map"}}
    text = Page(sweep_report(trials, summary)).text
    assert text.index("0.500 selection score (AUC)") < text.index("-0.250 selection score (MAP)")


def test_one_trial_on_one_fold_says_what_it_cannot_tell():
    text = page_of([trial(0, 0.0, folds=1, status="complete", seconds=0.0, finished_at=None)]).text
    assert "Too few trials to tell" in text
    assert "the spread is unknown" in text


def test_users_text_stays_text_and_nothing_is_loaded():
    markup = '"><script src=x></script>{{ 1 + 1 }}&amp;'
    trials = [
        trial(0, settings={"structure.source": markup}, scores={"ap_by_tag": {markup: 1.0}}),
        trial(1, folds=0, status="failed", error=markup),
    ]
    page = page_of(trials)
    assert page.text.count(markup) == 3
    assert "script" not in page.tags
    assert not page.attributes & {"src", "href"}


@pytest.mark.parametrize(
    ("path", "score_of"),
    [
        ("structure.rate", lambda chosen: 1 - chosen["structure.rate"]),
        (
            "structure.kind",
            lambda chosen: (chosen["structure.kind"] is None) + random.Random(str(chosen)).random(),
        ),
    ],
)
def test_the_setting_that_decides_matters_most(path, score_of):
    trials = searched(30, score_of)
    shares = importances(trials)
    assert next(iter(shares)) == path
    assert shares[path] > 0.5
    assert shares["structure.fixed"] == 0
    assert "structure.decoding.weight" not in shares
    assert f"{shares[path]:.0%}" in page_of(trials).text


def test_a_stopped_trial_counts_as_worse_whatever_its_partial_score():
    trials = [
        trial(number, 0.4, settings=tried.settings)
        if tried.settings["structure.kind"] == "a"
        else trial(number, 0.9 + tried.score / 10, folds=1, settings=tried.settings)
        for number, tried in enumerate(searched(30, lambda chosen: chosen["structure.noise"]))
    ]
    assert next(iter(importances(trials))) == "structure.kind"


def test_few_or_equal_trials_give_no_importances():
    assert importances(searched(LEAST_TRIALS, lambda chosen: chosen["structure.noise"]))
    assert not importances(searched(LEAST_TRIALS - 1, lambda chosen: chosen["structure.noise"]))
    assert not importances(searched(30, lambda chosen: 0.0))
    assert not importances([trial(number, number / 30) for number in range(30)])


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.tuples(st.integers(1, 60), st.integers(1, 20)), min_size=1, max_size=8))
def test_the_clock_counts_each_second_once_in_which_a_trial_ran(spans):
    trials = [
        trial(number, seconds=seconds, finished_at=1.8e9 + start + seconds)
        for number, (start, seconds) in enumerate(spans)
    ]
    busy = {second for start, seconds in spans for second in range(start, start + seconds)}
    expected = [sum(second < start + seconds for second in busy) for start, seconds in spans]
    assert seconds_until_end(trials) == dict(enumerate(expected))
