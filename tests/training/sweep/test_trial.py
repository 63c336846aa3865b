from dataclasses import replace

import numpy as np
import pytest
from optuna.distributions import FloatDistribution

from adsray.labels import LabelledScene
from adsray.training.loop import Loop
from adsray.training.sweep.trial import EarlyStopping, Experiment, Split, Trial, splits_of
from adsray.training.tasks import StructureTask

WEIGHT = "structure.decoding.retrieval_weight"


def states(project, dataset, number=0, settings=None):
    space = {WEIGHT: FloatDistribution(0, 1)}
    task = StructureTask(dataset)
    experiment = Experiment(
        "structure", project.config, space, splits_of(task.videos, project.folds), "map", 0
    )
    trial = Trial(part="structure", number=number, settings=settings or {WEIGHT: 0.5})
    return list(experiment.run(task, trial, Loop()))


def test_a_trial_reports_each_fold_and_predicts_every_ad_once(project):
    *early, (last, predictions) = states(project, project.dataset(), number=1)
    assert [(trial.status, len(trial.fold_scores), given) for trial, given in early] == [
        ("running", 1, None),
        ("running", 2, None),
    ]
    assert (last.status, sorted(predictions)) == ("complete", sorted(project.labels))
    assert last.score == last.scores["map"] > 0.5


def test_a_fold_is_predicted_without_its_own_labels(project):
    dataset = project.dataset()
    held_out = [video for video, fold in project.folds.items() if fold == 0]
    wrong = {v: [LabelledScene(scene.span, ("card",)) for scene in dataset.tiled[v]] for v in held_out}
    _, honest = states(project, dataset)[-1]
    _, misled = states(project, replace(dataset, tiled=dataset.tiled | wrong))[-1]
    assert [video for video in honest if honest[video] == misled[video]] == held_out


def test_trials_share_their_reading_of_the_ads_and_predict_as_if_they_did_not(project):
    dataset, quick = project.dataset(), project.config.changed({"structure.schedule.min_steps": 2})
    videos, trained_on = list(dataset.ads), []

    def predictions(task, changes):
        def fit(network, examples, *others, seed):
            trained_on.append(examples)
            return Loop()(network, examples, *others, seed=seed)

        config = quick.changed({"structure": changes})
        return task.hold_out(task.train(videos[:6], config, 0, fit), videos[6:])(config)

    used = StructureTask(dataset)
    predictions(used, {})
    for changes, is_shared in [
        ({"fusion": {"width": 8, "layers": 1}, "cues.scorers": 2, "bmn.pem_samples": 2}, True),
        ({"modalities": ["picture"]}, False),
        ({"cues.scorers": 0}, False),
        ({"bmn.candidates": "all"}, False),
        ({"bmn.longest_s": 4}, False),
    ]:
        assert predictions(StructureTask(dataset), changes) == predictions(used, changes)
        assert (trained_on[-1] is trained_on[0]) == is_shared


def test_settings_that_cannot_train_fail_the_trial_with_the_cause(project):
    [(trial, _)] = states(project, project.dataset(), settings={WEIGHT: 7})
    assert trial.status == "failed"
    assert "retrieval_weight" in trial.error


def after(number, *scores, status="running"):
    return Trial(part="structure", number=number, settings={}, pooled_scores=list(scores), status=status)


def folds_of(ads):
    return [Split([], [f"ad{number}" for number in range(ads)])] * 4


EARLIER = [after(1, 0.4, 0.3, 0.3, 0.3, status="complete"), after(2, 0.45, 0.3, 0.3, 0.3, status="complete")]


@pytest.mark.parametrize(
    ("trial", "stops"),
    [
        pytest.param(after(5, 0.43), True, id="trails"),
        pytest.param(after(5, 0.455), True, id="leads by no more than chance"),
        pytest.param(after(5, 0.47), False, id="leads"),
        pytest.param(after(5, 0.47, 0.297), False, id="ties later, on a harder fold"),
        pytest.param(after(5, 0.47, 0.28), True, id="falls back"),
        pytest.param(after(0, 0.2), False, id="the preset"),
        pytest.param(after(5, 0.5, 0.3, 0.3, 0.1, status="complete"), False, id="finished"),
    ],
)
def test_a_trial_goes_on_if_it_leads_and_then_unless_it_trails(trial, stops):
    assert EarlyStopping(folds_of(16), EARLIER).should_stop(trial) == stops


def test_on_many_ads_a_small_lead_is_enough():
    assert not EarlyStopping(folds_of(1000), EARLIER).should_stop(after(5, 0.455))


def test_a_quick_trial_is_judged_once_a_slow_one_has_reported():
    stopping = EarlyStopping(folds_of(16))
    reports = [after(1, 0.2), after(0, 0.4), after(1, 0.2, 0.2)]
    assert [stopping.should_stop(trial) for trial in reports] == [False, False, True]


@pytest.mark.parametrize("seed", range(20))
def test_some_trial_always_finishes_and_so_does_one_that_is_always_best(seed):
    random = np.random.default_rng(seed)
    scores, stopping = random.random((6, 4)), EarlyStopping(folds_of(16))
    scores[3] += 2 * (seed % 2)
    running, finished = dict.fromkeys(range(1, 6), 0), []
    while running:
        number = int(random.choice(list(running)))
        done = running.pop(number) + 1
        trial = after(number, *scores[number, :done], status="complete" if done == 4 else "running")
        if not stopping.should_stop(trial):
            if done == 4:
                finished.append(number)
            else:
                running[number] = done
    assert 3 in finished if seed % 2 else finished
