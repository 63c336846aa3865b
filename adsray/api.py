"""The Python verbs. Each imports what it needs when called, so that only those that use Ray load it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing
from dataclasses import replace
from functools import partial
from os import PathLike
from typing import TYPE_CHECKING, Any

from adsray.core import storage
from adsray.core.errors import AdsrayError, UsageError, bulleted
from adsray.core.progress import epoch_bars, progress_bar, say
from adsray.core.results import Analysis, Failure
from adsray.core.storage import Address

if TYPE_CHECKING:
    from adsray.features.extraction import Extraction
    from adsray.media.inputs import Source
    from adsray.metrics import StructureScores
    from adsray.training.config import Config

Inputs = Address | Sequence[Address]


def analyze(inputs: Inputs = (), *, model: Address, store: Address | None = None) -> list[Analysis | Failure]:
    """A result for each video, without Ray. With a store and no inputs, for each stored video."""
    return list(analyze_lazily(inputs, model=model, store=store))


def analyze_lazily(
    inputs: Inputs = (), *, model: Address, store: Address | None = None
) -> Iterator[Analysis | Failure]:
    """As `analyze`, with each result given as soon as it is known."""
    from adsray.features.extraction import extract_here, extract_missing
    from adsray.features.runtime import usable_threads
    from adsray.features.store import Store
    from adsray.model.analyzer import Analyzer, result_for
    from adsray.model.model import Model

    if not inputs and store is None:
        raise UsageError("there is nothing to analyze: give videos, a store or both")
    sources = _find(inputs) if inputs else []
    loaded = Model.load(model)
    if store is None:
        with closing(Analyzer(loaded, usable_threads())) as analyzer:
            yield from progress_bar("Analyzing", map(analyzer.analyze_source, sources), len(sources))
        return
    if sources:
        loaded.recipe.check_it_can_read_videos()
    opened = Store(store, create=bool(sources))
    entries = (
        extract_missing(sources, opened, loaded.recipe, extract_here).entries if sources else opened.videos()
    )
    for entry in progress_bar("Analyzing", entries):
        yield result_for(entry.name, loaded, partial(opened.features, entry, loaded.recipe))


def extract(inputs: Inputs, *, store: Address, config: Config | Address = "default") -> Extraction:
    """Put the videos' features in the store, on Ray Data. What is there already is not done again."""
    from adsray.distributed.extract import extract_on_ray
    from adsray.features.extraction import extract_missing
    from adsray.features.recipe import Recipe
    from adsray.features.store import Store
    from adsray.training.config import load_config

    features = load_config(config).features
    sources = _find(inputs)
    return extract_missing(sources, Store(store, create=True), Recipe.pin(features), extract_on_ray)


def train(
    *,
    store: Address,
    out: Address,
    labels: Address | None = None,
    interest: Address | None = None,
    tags: Address | None = None,
    config: Config | Address = "default",
    seed: int = 0,
    skip_missing: bool = False,
) -> dict[str, Any]:
    """Train one model on all the labels and save it in `out`. Returns its card."""
    from adsray.features.recipe import Recipe
    from adsray.features.store import Store
    from adsray.training.config import load_config
    from adsray.training.dataset import Dataset, Labels
    from adsray.training.loop import Loop
    from adsray.training.tasks import train_model

    settings = load_config(config)
    given, opened = Labels.read(labels, interest, tags), Store(store)
    dataset = Dataset.load(
        given, opened, opened.videos(), Recipe.pin(settings.features), skip_missing=skip_missing
    )
    storage.check_writable(out)
    if settings.engine.workers == 1:
        model = train_model(dataset, settings, seed, Loop(settings.engine, epoch_bars()))
    else:
        from adsray.distributed.train import train_on_ray

        model = train_on_ray(dataset, settings, seed)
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
    labels: Address | None = None,
    interest: Address | None = None,
    tags: Address | None = None,
    folds: Address | None = None,
    space: Address | None = None,
    config: Config | Address = "default",
    trials: int = 16,
    metric: str | None = None,
    seed: int = 0,
    skip_missing: bool = False,
) -> dict[str, Any]:
    """Extract, then sweep. Returns the sweep's summary, with the videos that failed."""
    from adsray.distributed.cluster import ray_running
    from adsray.distributed.sweep import sweep_on_ray
    from adsray.features.recipe import Recipe
    from adsray.features.store import Store
    from adsray.labels import read_folds
    from adsray.training.config import load_config
    from adsray.training.dataset import Dataset, Labels
    from adsray.training.space import load_space
    from adsray.training.tasks import checked_metric

    # Every small file is read first, so that a typing mistake does not wait for the extraction.
    settings = load_config(config)
    given = Labels.read(labels, interest, tags)
    search = partial(
        sweep_on_ray,
        config=settings,
        space=load_space(space, settings),
        listed_folds=read_folds(folds) if folds else None,
        metric=checked_metric(metric),
        trials=trials,
        seed=seed,
        out=out,
    )
    store = store or storage.join(out, "store")
    load = partial(Dataset.load, given, recipe=Recipe.pin(settings.features), skip_missing=skip_missing)
    if not inputs:
        opened = Store(store)
        return search(load(opened, opened.videos()))
    if not skip_missing:
        given.check_all_are_among(_find(inputs))
    with ray_running():
        extraction = extract(inputs, store=store, config=settings)
        summary = search(load(Store(store), extraction.entries))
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
    given = Labels.read(labels, None, None)
    dataset = Dataset.load(given, opened, opened.videos(), loaded.recipe, skip_missing=skip_missing)
    ads = [(dataset.ads[video], scenes) for video, scenes in dataset.tiled.items()]
    added = loaded.card.get("scenes_added", 0) + sum(len(scenes) for _, scenes in ads)
    card = loaded.card | {"scenes_added": added}
    replace(loaded, structure=loaded.structure.with_scenes(ads, given.tags), card=card).save(out)
    return {"model": storage.absolute(out), **card}


def evaluate(truth: Address, predictions: Address, *, tags: Address | None = None) -> StructureScores:
    """Score a submission, or the lines that `analyze` prints, against labelled scenes."""
    from adsray.labels import match_videos, read_predictions, read_scenes, read_tags, tags_of
    from adsray.metrics import score_structure

    true, predicted = read_scenes(truth), read_predictions(predictions)
    true_name = {
        found: name for name, found in match_videos(true, {name: name for name in predicted}).items()
    }
    if not true_name:
        raise AdsrayError(f"{truth} and {predictions} have no video in common")
    if missing := sorted(set(true) - set(true_name.values())):
        say(f"These videos have no predictions, and count as missed:{bulleted(missing)}")
    if extra := sorted(set(predicted) - set(true_name)):
        say(f"These videos have no labels, and their predictions count as wrong:{bulleted(extra)}")
    names = [tag.name for tag in tags_of(true, read_tags(tags))] if tags else None
    return score_structure(true, {true_name.get(name, name): each for name, each in predicted.items()}, names)


def serve(*, model: Address, host: str = "127.0.0.1", port: int = 8000) -> AbstractContextManager[str]:
    """`with adsray.serve(model=...) as url:` answers requests on Ray Serve until the block ends."""
    from adsray.distributed.serve import serving

    return serving(model, host, port)


def download(config: Config | Address = "default") -> None:
    """Fetch a config's encoders, so that later work needs no network."""
    from adsray.features.recipe import Recipe
    from adsray.training.config import load_config

    Recipe.pin(load_config(config).features)


def _find(inputs: Inputs) -> list[Source]:
    from adsray.media.inputs import find_videos

    return find_videos([inputs] if isinstance(inputs, str | PathLike) else inputs)
