"""A sweep on Ray Tune: search each part with Optuna, train the winners together, and test them."""

import functools
import hashlib
import io
import logging
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import replace
from itertools import count
from typing import Any, NamedTuple

import optuna
import ray
from optuna.distributions import distribution_to_json
from pydantic_core import to_json
from ray import tune
from ray.tune.search.optuna import OptunaSearch
from ray.util.metrics import Gauge

from adsray.core import storage
from adsray.core.errors import AdsrayError
from adsray.core.progress import say
from adsray.distributed.cluster import environment, ray_running
from adsray.distributed.train import MOST_FAILURES, Trainers
from adsray.training.dataset import Dataset
from adsray.training.folds import folds_for, split_off_test
from adsray.training.request import Request
from adsray.training.sweep.plan import Plan
from adsray.training.sweep.state import SweepFolder
from adsray.training.sweep.trial import EarlyStopping, Experiment, Trial
from adsray.training.tasks import Task, score_model, tasks_for

logger = logging.getLogger("adsray.scores")


def sweep_on_ray(request: Request, dataset: Dataset, *, plan: Plan, folder: SweepFolder) -> dict[str, Any]:
    config, seed = request.config, request.seed
    searched, tested = split_off_test(dataset, plan.test, seed, skip_missing=request.skip_missing)
    folds = folds_for(searched, plan.folds, seed)
    experiments = [plan.experiment(request, task, folds) for task in tasks_for(searched)]
    with folder.running(_conditions(request, plan, dataset, folds, experiments), dataset.recipe):
        with ray_running():
            video_s = sum(ad.timeline.duration_s for ad in searched.ads.values())
            trainers, shared = Trainers.plan(config.engine, folder.address, video_s), ray.put(searched)
            winners = []
            for experiment in experiments:
                say(f"Searching {experiment.part} settings on {sum(map(len, experiment.splits[0]))} ads.")
                _search(TrialContext(experiment, shared, trainers), plan, folder)
                winners.append(folder.winner(experiment.part))
                config = config.changed(winners[-1].settings)
            say(f"Training the winners on {len(searched.ads)} of the {len(dataset.ads)} labelled ads.")
            model = trainers.train(request.start, shared, config, seed)

        tests = score_model(model, tested, config)
        parts = {
            winner.part: _result(winner, experiment.metric, tests.get(winner.part))
            for winner, experiment in zip(winners, experiments, strict=True)
        }
        model = replace(model, card=model.card | {"sweep": parts})
        summary: dict[str, Any] = {"model": storage.join(folder.address, "model")}
        summary |= {"trained_on_ads": model.card["trained_on_ads"], **parts}
        folder.publish(model, config, folds | dict.fromkeys(tested.ads, "test"), searched, winners, summary)
        trainers.clear()
    return summary


def _conditions(
    request: Request,
    plan: Plan,
    dataset: Dataset,
    folds: Mapping[str, int],
    experiments: Sequence[Experiment],
) -> dict[str, Any]:
    """What a trial's score depends on, beside its own settings."""
    labels, tested = dataset.labels, sorted(dataset.ads.keys() - folds.keys())
    return {
        "videos": _digest({video: entry.content for video, entry in dataset.entries.items()}),
        "features": sorted(dataset.recipe.required.keys.values()),
        "labels": _digest([labels.scenes, labels.ratings, labels.tags, labels.descriptions]),
        "test ads": _digest(tested) if tested else None,
        "folds": _digest([folds, plan.holdout]),
        "settings": {"structure": request.config.structure, "interest": request.config.interest},
        "search space": {path: distribution_to_json(values) for path, values in plan.space.items()},
        "metric": [experiment.metric for experiment in experiments],
        "seed": request.seed,
    }


def _digest(content: object) -> str:
    return hashlib.sha256(to_json(content)).hexdigest()[:16]


def _result(winner: Trial, metric: str, test: Mapping[str, Any] | None) -> dict[str, Any]:
    return {
        "trial": winner.number,
        "metric": metric,
        "selection_score": winner.score,
        **({"test_score": test[metric]} if test else {}),
        **winner.model_dump(include={"fold_scores", "scores", "settings"}),
        **({"test": test} if test else {}),
    }


class TrialContext(NamedTuple):
    """What every trial of one search is handed."""

    experiment: Experiment
    dataset: "ray.ObjectRef[Dataset]"
    trainers: Trainers


def _search(context: TrialContext, plan: Plan, folder: SweepFolder) -> None:
    """Run trials until the folder holds as many as the plan says."""
    experiment, _, trainers = context
    folder.check_owner()
    # What failed is tried again, since the cause may have been mended.
    finished = [trial for trial in folder.trials(experiment.part) if trial.status != "failed"]
    wanted = (plan.trials if experiment.space else 1) - len(finished)
    if wanted <= 0:
        return
    stopping = EarlyStopping(experiment.splits, finished) if plan.stop_early else None
    with _quiet_tune() as scratch:
        results = tune.Tuner(
            tune.with_resources(tune.with_parameters(run_trial, context=context), trainers.resources),
            tune_config=tune.TuneConfig(
                search_alg=_ResumableOptunaSearch(experiment, finished, plan.random_trials),
                num_samples=wanted,
                max_concurrent_trials=trainers.at_once,
                reuse_actors=plan.reuse,
                trial_name_creator=lambda trial: f"{experiment.part}-{trial.config['number']}",
                trial_dirname_creator=lambda trial: trial.trial_id,
            ),
            run_config=tune.RunConfig(
                name=f"adsray-{experiment.part}",
                storage_path=scratch,
                stop=_TrialStopper(context, folder, stopping),
                failure_config=tune.FailureConfig(max_failures=MOST_FAILURES),
                verbose=0,
            ),
        ).fit()
    if results.errors:
        raise AdsrayError(
            f"{len(results.errors)} trials crashed. The same command runs them again. "
            f"The first said: {results.errors[0]}"
        )


@contextmanager
def _quiet_tune() -> Iterator[str]:
    """Gives Tune a scratch folder. The sweep's own holds the results, and so workers need no way to it."""
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    logging.getLogger("ray.tune").setLevel(logging.ERROR)
    with (
        tempfile.TemporaryDirectory(prefix="adsray-") as scratch,
        environment(TUNE_DISABLE_AUTO_CALLBACK_LOGGERS="1", TUNE_DISABLE_SIGINT_HANDLER="1"),
        redirect_stdout(io.StringIO()),  # Tune prints a banner however quiet it is told to be.
    ):
        yield scratch


def run_trial(proposal: dict[str, Any], context: TrialContext) -> None:
    experiment, dataset, trainers = context
    trial = Trial(part=experiment.part, number=proposal["number"], settings=proposal["settings"])
    for state, predictions in experiment.run(_task(trial.part, dataset), trial, trainers.fit(trial.name)):
        score = state.score if state.pooled_scores else 0.0
        # As JSON, since Tune flattens and copies whatever is nested.
        tune.report(
            {"score": score, "trial": to_json(state), "predictions": predictions and to_json(predictions)}
        )


@functools.lru_cache(maxsize=1)
def _task(part: str, dataset: "ray.ObjectRef[Dataset]") -> Task:
    """A worker keeps the features, and what the task works out from them, for its later trials."""
    return next(task for task in tasks_for(ray.get(dataset)) if task.part == part)


class _TrialStopper(tune.Stopper):
    """Gets every fold's result on the driver, stops weak trials and records those that end."""

    def __init__(self, context: TrialContext, folder: SweepFolder, stopping: EarlyStopping | None) -> None:
        self._metric, self._folds = context.experiment.metric, len(context.experiment.splits)
        self._trainers, self._folder, self._stopping = context.trainers, folder, stopping
        self._gauge = Gauge("adsray_trial_score", "Score of each complete trial", ("part", "trial"))

    def __call__(self, trial_id: str, result: dict[str, Any]) -> bool:
        trial = Trial.model_validate_json(result["trial"])
        if self._stopping and self._stopping.should_stop(trial):
            trial.status = "stopped"
        done = len(trial.pooled_scores)
        say(
            f"{trial.part} trial {trial.number}: {done} of {self._folds} folds, {trial.error or trial.status}"
        )
        if trial.status == "complete":
            self._gauge.set(trial.score, {"part": trial.part, "trial": str(trial.number)})
            logger.info("%s trial %d: %s %.3f", trial.part, trial.number, self._metric, trial.score)
        if trial.status != "running":
            self._folder.record(trial, result["predictions"])
            self._trainers.clear(trial.name)
        return trial.status != "running"

    def stop_all(self) -> bool:
        return False


class _ResumableOptunaSearch(OptunaSearch):
    """Starts with the config as it is, knows the trials of earlier runs, and trusts no partial score."""

    def __init__(self, experiment: Experiment, finished: Sequence[Trial], random_trials: int) -> None:
        # The same seed again would propose the finished trials again.
        seed = experiment.seed + len(finished)
        sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=random_trials)
        super().__init__(experiment.space, metric="score", mode="max", sampler=sampler)
        self._preset = {path: experiment.config.setting(path) for path in experiment.space}
        self._taken = {trial.number for trial in finished}
        self._proposed: set[str] = set()
        for trial in finished:
            self._learn_from(trial)

    def set_search_properties(self, *arguments: Any, **options: Any) -> bool:
        return True  # All are set already. The base class takes an empty space for an unset one.

    def suggest(self, trial_id: str) -> dict[str, Any]:
        number = next(number for number in count() if number not in self._taken)
        self._taken.add(number)
        if number == 0:
            return {"number": 0, "settings": self._preset}
        self._proposed.add(trial_id)
        return {"number": number, "settings": super().suggest(trial_id)}

    def on_trial_result(self, trial_id: str, result: dict[str, Any]) -> None:
        if trial_id in self._proposed:
            super().on_trial_result(trial_id, result)

    def on_trial_complete(
        self, trial_id: str, result: dict[str, Any] | None = None, error: bool = False
    ) -> None:
        trial = Trial.model_validate_json(result["trial"]) if result else None
        if trial_id in self._proposed:
            is_complete = trial is not None and trial.status == "complete"
            super().on_trial_complete(trial_id, result if is_complete else None, error)  # None: pruned.
        elif trial:
            self._learn_from(trial)

    def _learn_from(self, trial: Trial) -> None:
        if self._space and trial.pooled_scores:
            with suppress(ValueError):  # The preset may lie outside the space.
                self.add_evaluated_point(
                    trial.settings,
                    trial.score,
                    pruned=trial.status != "complete",
                    intermediate_values=trial.pooled_scores,
                )
