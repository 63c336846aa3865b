"""A whole sweep: search each part, then train the winners on all the data."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from optuna.distributions import distribution_to_json
from pydantic_core import to_json

from adsray.core import storage
from adsray.core.progress import say
from adsray.distributed.cluster import ray_running
from adsray.distributed.search import search
from adsray.distributed.train import train_on_ray
from adsray.export.sweep_folder import SweepFolder
from adsray.training.dataset import Dataset
from adsray.training.folds import folds_for
from adsray.training.request import Request
from adsray.training.space import Space, below
from adsray.training.tasks import Task, tasks_for
from adsray.training.trial import Experiment


def sweep_on_ray(
    request: Request,
    dataset: Dataset,
    *,
    space: Space,
    listed_folds: Mapping[str, int] | None,
    holdout: bool,
    trials: int,
    metric: str | None,
    out: storage.Address,
) -> dict[str, Any]:
    config, seed = request.config, request.seed
    folds = folds_for(dataset, listed_folds, seed)
    experiments = [
        Experiment(task, config, below(space, task.part), folds, _metric_of(task, metric), seed, holdout)
        for task in tasks_for(dataset)
    ]
    folder = SweepFolder(out)
    labels = dataset.labels
    folder.start(
        {
            "videos": _digest({video: entry.content for video, entry in dataset.entries.items()}),
            "features": sorted(dataset.recipe.keys),
            "labels": _digest([labels.scenes, labels.ratings, labels.tags, labels.descriptions]),
            "folds": _digest([folds, holdout]),
            "settings": {"structure": config.structure, "interest": config.interest},
            "search space": {path: distribution_to_json(values) for path, values in space.items()},
            "metric": [experiment.metric for experiment in experiments],
            "seed": seed,
        }
    )
    with ray_running():
        winners = []
        for experiment in experiments:
            say(f"Searching {experiment.task.part} settings on {len(experiment.task.videos)} ads.")
            search(experiment, folder, trials)
            winners.append(folder.winner(experiment.task.part))
            config = config.changed(winners[-1].settings)
        say("Training the winners on all the ads.")
        model = train_on_ray(request.start, dataset, config, seed)

    selection = {
        winner.part: {
            "trial": winner.number,
            "metric": experiment.metric,
            "selection_score": winner.score,
            **winner.model_dump(include={"fold_scores", "scores", "settings"}),
        }
        for winner, experiment in zip(winners, experiments, strict=True)
    }
    summary = {"model": storage.join(folder.address, "model"), **selection}
    replace(model, card=model.card | {"sweep": selection}).save(storage.join(folder.address, "model"))
    folder.publish(dataset, winners, summary)
    return summary


def _digest(content: object) -> str:
    return hashlib.sha256(to_json(content)).hexdigest()[:16]


def _metric_of(task: Task, asked: str | None) -> str:
    return asked if asked in task.metrics else task.metrics[0]
