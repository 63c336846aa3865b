"""The Python verbs. Each imports what it needs when called, so that only those that use Ray load it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from os import PathLike
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from adsray.core import storage
from adsray.core.errors import AdsrayError, UsageError
from adsray.core.progress import epoch_bars
from adsray.core.results import Analysis, Failure
from adsray.core.storage import Address

if TYPE_CHECKING:
    from adsray.features.extraction import Extraction
    from adsray.features.recipe import Recipe
    from adsray.media.inputs import Source
    from adsray.metrics import InterestScores, StructureScores
    from adsray.training.config import Config

Inputs = Address | Sequence[Address]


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


def analyze(
    inputs: Inputs = (), *, model: Address, store: Address | None = None, descriptions: Address | None = None
) -> list[Analysis | Failure]:
    """A result for each video or picture, without Ray. With a store and no inputs, for all that it has."""
    return list(analyze_lazily(inputs, model=model, store=store, descriptions=descriptions))


def analyze_lazily(
    inputs: Inputs = (), *, model: Address, store: Address | None = None, descriptions: Address | None = None
) -> Iterator[Analysis | Failure]:
    """As `analyze`, with each result given as soon as it is known."""
    from adsray.labels import read_descriptions
    from adsray.model.analyzer import analyze_sources, analyze_store
    from adsray.model.model import Model

    if not inputs and store is None:
        raise UsageError("there is nothing to analyze: give videos, a store or both")
    sources = _find(inputs) if inputs else []
    described = read_descriptions(descriptions) if descriptions else {}
    if store is None:
        return analyze_sources(sources, Model.load(model), described)
    return analyze_store(store, sources, Model.load(model), described)


def extract(inputs: Inputs, *, store: Address, config: Config | Address = "default") -> Extraction:
    """Put the videos' features in the store, on Ray Data. What is there already is not done again."""
    from adsray.features.recipe import Recipe
    from adsray.training.config import load_config

    features = load_config(config).features
    return _extract(_find(inputs), store, Recipe.pin(features))


def train(*, store: Address, out: Address, **options: Unpack[TrainingOptions]) -> dict[str, Any]:
    """Train one model on all the labels and save it in `out`. Returns its card."""
    from adsray.features.store import Store
    from adsray.training.loop import Loop
    from adsray.training.request import Request
    from adsray.training.tasks import train_model

    request = Request.read(**options)
    config, dataset = request.config, request.dataset(Store(store))
    storage.check_writable(out)
    if config.engine.workers == 1:
        model = train_model(request.start, dataset, config, request.seed, Loop(config.engine, epoch_bars()))
    else:
        from adsray.distributed.train import train_on_ray

        model = train_on_ray(request.start, dataset, config, request.seed)
    model.save(out)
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
    holdout: bool = False,
    space: Address | None = None,
    trials: int = 16,
    metric: str | None = None,
    **options: Unpack[TrainingOptions],
) -> dict[str, Any]:
    """Extract, then sweep. Returns the sweep's summary, with the videos that failed."""
    from adsray.distributed.cluster import ray_running
    from adsray.distributed.sweep import sweep_on_ray
    from adsray.features.store import Store
    from adsray.labels import read_folds
    from adsray.training.request import Request
    from adsray.training.space import load_space
    from adsray.training.tasks import checked_metric

    request = Request.read(**options)
    search = partial(
        sweep_on_ray,
        request,
        space=load_space(space, request.config),
        listed_folds=read_folds(folds) if folds else None,
        holdout=holdout,
        metric=checked_metric(metric, request.labels),
        trials=trials,
        out=out,
    )
    store = store or storage.join(out, "store")
    if not inputs:
        return search(request.dataset(Store(store)))
    sources = _find(inputs)
    if not request.skip_missing:
        request.labels.check_all_are_among(sources)
    storage.check_writable(out)
    with ray_running():
        extraction = _extract(sources, store, request.start.recipe)
        summary = search(request.dataset(Store(store), extraction.entries))
    return summary | {"failed": [failure.model_dump() for failure in extraction.failures]}


def add_scenes(
    *, model: Address, store: Address, labels: Address, out: Address, skip_missing: bool = False
) -> dict[str, Any]:
    """Teach a model newly labelled scenes, new tags included, through retrieval and without training."""
    from adsray.features.store import Store
    from adsray.model.model import Model
    from adsray.training.dataset import Dataset, Labels

    loaded, opened = Model.load(model), Store(store)
    if loaded.structure is None:
        raise AdsrayError(f"{model} was trained without scene labels, so it has no index to add to")
    given = Labels.read(labels)
    dataset = Dataset.load(given, opened, opened.videos(), loaded.recipe, skip_missing=skip_missing)
    ads = [(dataset.ads[video], scenes) for video, scenes in dataset.tiled.items()]
    added = loaded.card.get("scenes_added", 0) + sum(len(scenes) for _, scenes in ads)
    card = loaded.card | {"scenes_added": added}
    replace(loaded, structure=loaded.structure.with_scenes(ads, given.tags), card=card).save(out)
    return {"model": storage.absolute(out), **card}


def evaluate(
    truth: Address, predictions: Address, *, tags: Address | None = None, interest: bool = False
) -> StructureScores | InterestScores:
    """Score predictions against labelled scenes, or against ratings if that is what `truth` holds."""
    from adsray.labels import holds_ratings
    from adsray.metrics import evaluate_interest, evaluate_structure

    if not (interest or holds_ratings(truth)):
        return evaluate_structure(truth, predictions, tags)
    if tags:
        raise UsageError("--tags has no part in scoring interestingness")
    return evaluate_interest(truth, predictions)


def serve(*, model: Address, host: str = "127.0.0.1", port: int = 8000) -> AbstractContextManager[str]:
    """`with adsray.serve(model=...) as url:` answers requests on Ray Serve until the block ends."""
    from adsray.distributed.serve import serving

    return serving(model, host, port)


def download(config: Config | Address = "default") -> None:
    """Fetch a config's encoders, so that later work needs no network."""
    from adsray.features.hub import model_folder
    from adsray.features.recipe import Recipe
    from adsray.training.config import load_config

    settings = load_config(config)
    Recipe.pin(settings.features)
    context_encoder = settings.interest.paper and settings.interest.context.encoder
    for source in filter(None, [settings.structure.fusion.bert, context_encoder]):
        model_folder(source)


def _extract(sources: Sequence[Source], store: Address, recipe: Recipe) -> Extraction:
    from adsray.distributed.extract import extract_on_ray
    from adsray.features.extraction import extract_missing
    from adsray.features.store import Store

    return extract_missing(sources, Store(store, create=True), recipe, extract_on_ray)


def _find(inputs: Inputs) -> list[Source]:
    from adsray.media.inputs import find_videos

    return find_videos([inputs] if isinstance(inputs, str | PathLike) else inputs)
