"""Extraction in this process, without Ray."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from adsray.features.extraction import indexed
from adsray.features.filling import Job, fill, plan
from adsray.features.recipe import Recipe
from adsray.features.runtime import usable_threads
from adsray.features.stages import Extractor
from adsray.features.store import Entry, Store
from adsray.media.inputs import Source

_idle: dict[tuple[int, Recipe], Extractor] = {}
"""By process id, since a forked process must not share its parent's decoder."""


def extract_in_order(
    sources: Sequence[Source], store: Store, recipe: Recipe, *, meanwhile: Callable[[], object] = lambda: None
) -> Iterator[Entry]:
    """Each source's row for the index, as soon as the store has its features."""
    done, jobs = plan(sources, store, recipe)
    stored = {entry.address: entry for entry in done}
    waiting = {job.entry.address: job for job in jobs}
    in_order = [waiting[source.address] for source in sources if source.address in waiting]
    fresh = indexed(extract_here(in_order, store, recipe, meanwhile), store)
    for source in sources:
        yield stored.get(source.address) or next(fresh)
    if jobs:
        next(fresh, None)  # At its end it writes the index, and gives the extractor back.


def extract_here(
    jobs: Sequence[Job], store: Store, recipe: Recipe, meanwhile: Callable[[], object] = lambda: None
) -> Iterator[Entry]:
    with warm_extractor(recipe) as extractor:
        for job in jobs:
            yield fill(job, store, extractor, meanwhile)


@contextmanager
def warm_extractor(recipe: Recipe) -> Iterator[Extractor]:
    """Encoders take longer to load than a short ad takes to read, so they stay for the next call."""
    key = (os.getpid(), recipe)
    extractor = _idle.pop(key, None) or Extractor(recipe, usable_threads())
    try:
        yield extractor
    except BaseException:
        extractor.close()
        raise
    if _idle.setdefault(key, extractor) is not extractor:
        extractor.close()
