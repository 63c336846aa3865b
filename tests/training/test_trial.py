from dataclasses import replace

import pytest
from optuna.distributions import FloatDistribution

from adsray.labels import LabelledScene
from adsray.training.loop import Loop
from adsray.training.stopping import EarlyStopping
from adsray.training.tasks import StructureTask
from adsray.training.trial import Experiment, Trial

WEIGHT = "structure.decoding.retrieval_weight"


def states(project, dataset, number=0, settings=None):
    space = {WEIGHT: FloatDistribution(0, 1)}
    experiment = Experiment(StructureTask(dataset), project.config, space, project.folds, "map", seed=0)
    trial = Trial(part="structure", number=number, settings=settings or {WEIGHT: 0.5})
    return list(experiment.run(trial, Loop()))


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


def test_a_holdout_is_the_first_fold_alone(project):
    task = StructureTask(project.dataset())
    [(training, testing)] = Experiment(
        task, project.config, {}, project.folds, "map", 0, holdout=True
    ).splits()
    assert (len(training), testing) == (6, ["ad0.mp4", "ad3.mp4", "ad6.mp4"])


def test_settings_that_cannot_train_fail_the_trial_with_the_cause(project):
    [(trial, _)] = states(project, project.dataset(), settings={WEIGHT: 7})
    assert trial.status == "failed"
    assert "retrieval_weight" in trial.error


def after(number, *scores, status="running"):
    return Trial(part="structure", number=number, settings={}, pooled_scores=list(scores), status=status)


@pytest.mark.parametrize(
    ("trial", "stops"),
    [
        (after(5, 0.2), True),
        (after(5, 0.5), False),
        (after(5, 0.5, 0.32), False),
        (after(0, 0.2), False),
        (after(5, 0.5, 0.1, status="complete"), False),
    ],
    ids=["trails", "leads", "leads on a harder fold", "the preset", "finished"],
)
def test_a_trial_stops_if_it_trails_after_the_same_folds(trial, stops):
    assert EarlyStopping([after(1, 0.4, 0.3), after(2, 0.45, 0.3)]).should_stop(trial) == stops
