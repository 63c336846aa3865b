"""An extraction from end to end, whoever does the jobs: plan, progress and the store's index."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from adsray.core.progress import progress_bar, say
from adsray.core.results import Failure
from adsray.features.filling import Job, plan
from adsray.features.recipe import Recipe
from adsray.features.store import Entry, Store
from adsray.media.inputs import Source

Scheduler = Callable[[Sequence[Job], Store, Recipe], Iterator[Entry]]
_INDEX_INTERVAL_S = 20


@dataclass(frozen=True)
class Extraction:
    entries: list[Entry]
    """One for each video, in the order of the inputs."""
    already_stored: int

    @property
    def failures(self) -> list[Failure]:
        return [Failure.of(entry.name, error) for entry in self.entries if (error := entry.error)]


def extract_missing(
    sources: Sequence[Source], store: Store, recipe: Recipe, scheduler: Scheduler
) -> Extraction:
    done, jobs = plan(sources, store, recipe)
    fresh = indexed(scheduler(jobs, store, recipe), store) if jobs else iter(())
    by_address = {entry.address: entry for entry in done}
    for entry in progress_bar("Extracting", fresh, len(jobs)):
        by_address[entry.address] = entry
        if entry.error:
            say(f"{entry.name}: {entry.error}")
    return Extraction([by_address[source.address] for source in sources], already_stored=len(done))


def indexed(entries: Iterator[Entry], store: Store) -> Iterator[Entry]:
    """Rows that an interruption loses cost the next run a download, but no encoding."""
    unwritten, written_at = [], time.monotonic()
    try:
        for entry in entries:
            unwritten.append(entry)
            if time.monotonic() - written_at > _INDEX_INTERVAL_S:
                store.record(unwritten)
                unwritten, written_at = [], time.monotonic()
            yield entry
    finally:
        store.record(unwritten)
