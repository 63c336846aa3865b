"""The verbs that fetch encoders and fill a store, and the rule that chooses Ray."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from adsray.api.inputs import Inputs, find_sources
from adsray.core.progress import say
from adsray.core.results import Failure
from adsray.core.storage import Address, is_local

if TYPE_CHECKING:
    from adsray.features.pipeline import Scheduler
    from adsray.features.recipe import Recipe
    from adsray.features.store import Entry
    from adsray.media.inputs import Source
    from adsray.training.config import Config


@dataclass(frozen=True)
class Extraction:
    entries: list[Entry]
    """One for each video, in the order of the inputs."""
    already_stored: int

    @property
    def failures(self) -> list[Failure]:
        return [Failure.of(entry.name, error) for entry in self.entries if (error := entry.error)]


def extract(
    inputs: Inputs,
    *,
    store: Address,
    config: Config | Address = "default",
    speech: bool = True,
    language: str | None = None,
) -> Extraction:
    """Put the videos' features in the store. What is there already is not done again."""
    from adsray.features.recipe import Recipe
    from adsray.training.config import load_config

    features = load_config(config).features
    return extract_sources(find_sources(inputs), store, Recipe.pin(features).with_speech(speech, language))


def download(config: Config | Address = "default") -> None:
    """Fetch a config's encoders and prepare them for this machine. Later work then needs no network."""
    from adsray.features.extractors.prompts import prompt_embedder
    from adsray.features.pipeline import Pipeline
    from adsray.features.recipe import Recipe
    from adsray.features.runtime.hub import model_folder
    from adsray.structure.prompts import general_prompts
    from adsray.training.config import load_config

    settings = load_config(config)
    recipe = Recipe.pin(settings.features)
    with closing(Pipeline(recipe, threads=1)) as pipeline:
        pipeline.warm_up_encoders(recipe.keys)
        pipeline.warm_up_decoders(recipe.keys)
    if embed := prompt_embedder(recipe):
        embed(general_prompts())
    context_encoder = settings.interest.paper and settings.interest.context.encoder
    for source in filter(None, [settings.structure.fusion.bert, context_encoder]):
        model_folder(source)


def extract_sources(sources: Sequence[Source], store: Address, recipe: Recipe) -> Extraction:
    from adsray.features.pipeline import plan, run
    from adsray.features.store import Store

    opened = Store(store, create=True)
    tasks = plan(sources, opened, recipe)
    entries = list(run(tasks, opened, recipe, scheduler(uses_ray()), progress=True))
    for entry in entries:
        if entry.error:
            say(f"{entry.name}: {entry.error}")
    return Extraction(entries, already_stored=sum(not task.missing for task in tasks))


def uses_ray(must_reach: Iterable[Address] = ()) -> bool:
    """The one rule: Ray Data does the work if there is a Ray to join, and its workers reach these addresses.

    Otherwise this process does it, on all its cores, which is quicker than starting a Ray of its own.
    """
    named = os.environ.get("RAY_ADDRESS", "") not in ("", "local")
    connected = "ray" in sys.modules and sys.modules["ray"].is_initialized()  # Importing it takes a second.
    return (named or connected) and not any(map(is_local, must_reach))


def scheduler(on_ray: bool, meanwhile: Callable[[], object] = lambda: None) -> Scheduler:
    if on_ray:
        from adsray.distributed.extract import extract_on_ray

        return extract_on_ray
    from adsray.features.pipeline import in_this_process

    return partial(in_this_process, meanwhile=meanwhile)
