"""The verbs that make a model."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from adsray.api.features import extract_sources
from adsray.api.inputs import Inputs, find_sources
from adsray.core import storage
from adsray.core.errors import AdsrayError
from adsray.core.outputs import Outputs
from adsray.core.progress import epoch_bars
from adsray.core.storage import Address

if TYPE_CHECKING:
    from adsray.training.config import Config


class TrainingOptions(TypedDict, total=False):
    """What `train`, `sweep` and `run` share. Each is the command-line option of the same name."""

    labels: Address | None
    interest: Address | None
    tags: Address | None
    descriptions: Address | None
    interest_from: Address | None
    config: Config | Address
    seed: int
    skip_missing: bool


def train(
    *, store: Address, out: Address, overwrite: bool = False, **options: Unpack[TrainingOptions]
) -> dict[str, Any]:
    """Train one model on all the labels and save it in `out`. Returns its card."""
    from adsray.features.store import Store
    from adsray.training.loop import Loop
    from adsray.training.request import Request
    from adsray.training.sweep.state import check_model_folder
    from adsray.training.tasks import train_model

    request = Request.read(**options)
    opened = Store(store)
    check_model_folder(out, Outputs("train", overwrite, _files_read(options.get("interest_from"), options)))
    config, dataset = request.config, request.dataset(opened)
    if config.engine.workers == 1:
        model = train_model(request.start, dataset, config, request.seed, Loop(config.engine, epoch_bars()))
        model.save(out)
    else:
        from adsray.distributed.train import train_on_ray

        model = train_on_ray(request.start, dataset, config, request.seed, out)
    return {"model": storage.absolute(out), **model.card}


def sweep(*, store: Address, out: Address, **options: Any) -> dict[str, Any]:
    """Search settings on Ray Tune, and save the best model in `out`/model. Options are those of `run`."""
    return run((), store=store, out=out, **options)


def run(
    inputs: Inputs,
    *,
    out: Address,
    store: Address | None = None,
    folds: Address | None = None,
    test: float | Address | None = None,
    holdout: bool = False,
    all_folds: bool = False,
    space: Address | None = None,
    trials: int = 16,
    metric: str | None = None,
    speech: bool = True,
    language: str | None = None,
    overwrite: bool = False,
    **options: Unpack[TrainingOptions],
) -> dict[str, Any]:
    """Extract, then sweep. Returns the sweep's summary, with the videos that failed."""
    from adsray.distributed.cluster import ray_running
    from adsray.distributed.sweep import sweep_on_ray
    from adsray.features.store import Store
    from adsray.training.request import Request
    from adsray.training.sweep.plan import Plan
    from adsray.training.sweep.state import SweepFolder

    request = Request.read(**options)
    recipe = request.start.recipe.with_speech(speech, language)  # For this run, and not for its model.
    plan = Plan.read(
        request,
        folds=folds,
        test=test,
        space=space,
        metric=metric,
        holdout=holdout,
        trials=trials,
        stop_early=not all_folds,
    )
    read = _files_read(
        options.get("interest_from"), {**options, "folds": folds, "test": test, "space": space}
    )
    folder = SweepFolder(out, Outputs("sweep", overwrite, read))
    folder.check()
    storage.check_writable(out)
    search = partial(sweep_on_ray, request, plan=plan, folder=folder)
    store = store or storage.join(out, "store")
    if not inputs:
        return search(request.dataset(Store(store), recipe=recipe))
    sources = find_sources(inputs)
    if not request.skip_missing:
        request.labels.check_all_are_among(sources)
    with ray_running():
        extraction = extract_sources(sources, store, recipe)
        summary = search(request.dataset(Store(store), extraction.entries, recipe))
    return summary | {"failed": [failure.model_dump() for failure in extraction.failures]}


def add_scenes(
    *,
    model: Address,
    store: Address,
    labels: Address,
    out: Address,
    skip_missing: bool = False,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Teach a model newly labelled scenes, new tags included, through retrieval and without training."""
    from adsray.features.store import Store
    from adsray.model.model import Model
    from adsray.training.dataset import Dataset, Labels
    from adsray.training.sweep.state import check_model_folder

    loaded, opened = Model.load(model), Store(store)
    if loaded.structure is None:
        raise AdsrayError(f"{model} was trained without scene labels, so it has no index to add to")
    given = Labels.read(labels)
    check_model_folder(out, Outputs("add-scenes", overwrite, _files_read(model, {"labels": labels})))
    dataset = Dataset.load(
        given, opened, opened.videos(former_names=True), loaded.recipe, skip_missing=skip_missing
    )
    ads = [(dataset.ads[video], scenes) for video, scenes in dataset.tiled.items()]
    added = loaded.card.get("scenes_added", 0) + sum(len(scenes) for _, scenes in ads)
    card = loaded.card | {"scenes_added": added}
    replace(loaded, structure=loaded.structure.with_scenes(ads, given.tags), card=card).save(out)
    return {"model": storage.absolute(out), **card}


def _files_read(model: Address | None, options: Mapping[str, object]) -> list[Address]:
    from adsray.model.folder import files_of

    named = [os.fspath(each).rstrip("/") for each in options.values() if isinstance(each, str | os.PathLike)]
    return [*files_of(model), *named]
