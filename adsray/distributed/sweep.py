"""A whole sweep: search each part, train the winners together, and test them."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import ray
from optuna.distributions import distribution_to_json
from pydantic_core import to_json

from adsray.core import storage
from adsray.core.progress import say
from adsray.distributed.cluster import ray_running
from adsray.distributed.search import Job, search
from adsray.distributed.train import Trainers
from adsray.training.dataset import Dataset
from adsray.training.folds import folds_for, split_off_test
from adsray.training.request import Request
from adsray.training.sweep.plan import Plan
from adsray.training.sweep.state import SweepFolder
from adsray.training.sweep.trial import Experiment, Trial
from adsray.training.tasks import score_model, tasks_for


def sweep_on_ray(request: Request, dataset: Dataset, *, plan: Plan, folder: SweepFolder) -> dict[str, Any]:
    config, seed = request.config, request.seed
    searched, tested = split_off_test(dataset, plan.test, seed, skip_missing=request.skip_missing)
    folds = folds_for(searched, plan.folds, seed)
    experiments = [plan.experiment(request, task, folds) for task in tasks_for(searched)]
    with folder.running(_conditions(request, plan, dataset, folds, experiments), dataset.recipe):
        with ray_running():
            trainers, shared = Trainers.plan(config.engine, folder.address), ray.put(searched)
            winners = []
            for experiment in experiments:
                say(f"Searching {experiment.part} settings on {sum(map(len, experiment.splits[0]))} ads.")
                search(Job(experiment, shared, trainers), plan, folder)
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
        "features": sorted(dataset.recipe.keys.values()),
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
