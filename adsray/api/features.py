"""The verbs that fetch encoders and fill a store."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from adsray.api.cluster import has_ray
from adsray.api.inputs import Inputs, find_sources
from adsray.core.storage import Address, is_local

if TYPE_CHECKING:
    from adsray.features.extraction import Extraction
    from adsray.features.filling import Job
    from adsray.features.recipe import Recipe
    from adsray.features.store import Entry, Store
    from adsray.media.inputs import Source
    from adsray.training.config import Config

_MOST_WITHOUT_RAY = 8
"""So few local files are done in about the time that embedded Ray and its actors take to start."""


def extract(inputs: Inputs, *, store: Address, config: Config | Address = "default") -> Extraction:
    """Put the videos' features in the store, on Ray Data. What is there already is not done again."""
    from adsray.features.recipe import Recipe
    from adsray.training.config import load_config

    features = load_config(config).features
    return extract_sources(find_sources(inputs), store, Recipe.pin(features))


def download(config: Config | Address = "default") -> None:
    """Fetch a config's encoders and prepare them for this machine. Later work then needs no network."""
    from adsray.features.prompts import prompt_embedder
    from adsray.features.recipe import Recipe
    from adsray.features.runtime.hub import model_folder
    from adsray.features.stages import get_ready
    from adsray.structure.prompts import general_prompts
    from adsray.training.config import load_config

    settings = load_config(config)
    recipe = Recipe.pin(settings.features)
    get_ready(recipe)
    if embed := prompt_embedder(recipe):
        embed(general_prompts())
    context_encoder = settings.interest.paper and settings.interest.context.encoder
    for source in filter(None, [settings.structure.fusion.bert, context_encoder]):
        model_folder(source)


def extract_sources(sources: Sequence[Source], store: Address, recipe: Recipe) -> Extraction:
    from adsray.features.extraction import extract_missing
    from adsray.features.store import Store

    return extract_missing(sources, Store(store, create=True), recipe, _where_it_is_quickest)


def _where_it_is_quickest(jobs: Sequence[Job], store: Store, recipe: Recipe) -> Iterator[Entry]:
    if len(jobs) <= _MOST_WITHOUT_RAY and all(is_local(job.entry.address) for job in jobs) and not has_ray():
        from adsray.features.local import extract_here

        return extract_here(jobs, store, recipe)
    from adsray.distributed.extract import extract_on_ray

    return extract_on_ray(jobs, store, recipe)
