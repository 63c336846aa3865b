"""Fills a store: works out what is missing, and takes one video at a time through the two stages."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from adsray.core import storage
from adsray.core.errors import AdsrayError, VideoError, printable
from adsray.core.outages import OutageError
from adsray.features.hub import file_digest
from adsray.features.imported import import_array
from adsray.features.parts import timeline_in, vectors_table
from adsray.features.prepare import Prepared
from adsray.features.recipe import CAPTIONS, TIMELINE, Recipe
from adsray.features.stages import EncodeStage, Extractor, PrepareStage
from adsray.features.store import Entry, Store
from adsray.media.inputs import Source
from adsray.media.limits import check_size


@dataclass(frozen=True)
class Job:
    entry: Entry
    missing: frozenset[str]
    prepared: Iterable[Prepared] = ()


def plan(sources: Sequence[Source], store: Store, recipe: Recipe) -> tuple[list[Entry], list[Job]]:
    """The videos that are done, and a job for each of the rest, from the index and listings alone."""
    index = store.entries()
    stored = {key: store.contents_with(key) for key in recipe.keys - _imported_keys(recipe)}
    done, jobs, renamed = [], [], []
    for source in sources:
        known = index.get(printable(source.address))
        unchanged = known and not known.error and (known.size, known.stamp) == (source.size, source.stamp)
        entry = known._replace(**source._asdict()) if known and unchanged else Entry(*source)
        if missing := frozenset(key for key in recipe.keys if entry.content not in stored.get(key, ())):
            jobs.append(Job(entry, missing))
        else:
            done.append(entry)
            renamed += [entry] if known and entry.name != known.name else []
    store.record(renamed)
    # The largest go first, so that no worker starts a long video when the others are nearly done.
    return done, sorted(jobs, key=lambda job: -job.entry.size)


def fill(job: Job, store: Store, extractor: Extractor) -> Entry:
    with prepared_job(job, store, extractor.recipe, extractor.prepare) as started:
        return finish_job(started, store, extractor.recipe, extractor.encode)


@contextmanager
def prepared_job(job: Job, store: Store, recipe: Recipe, stage: PrepareStage) -> Iterator[Job]:
    """The job with its first stage ready to stream, or with its error."""
    with tempfile.TemporaryDirectory(prefix="adsray-") as scratch:
        try:
            path = fetch(job.entry.address, job.entry.size, Path(scratch))
        except VideoError as error:
            yield replace(job, entry=job.entry.failed(error))
            return
        content = content_of(path)
        stored = {key for key in recipe.keys - _imported_keys(recipe) if store.has(content, key)}
        missing = recipe.keys - stored
        yield Job(job.entry._replace(content=content), missing, stage.run(path, missing))


def finish_job(job: Job, store: Store, recipe: Recipe, stage: EncodeStage) -> Entry:
    """Encode and store what is missing. Returns the video's row for the index."""
    entry = job.entry
    if entry.error:
        return entry
    assert entry.content
    try:
        known = store.read_parts(entry.content, {TIMELINE, CAPTIONS} - job.missing)
        made = stage.run(job.prepared, job.missing, known)
        store.write_parts(entry.content, made)
        duration_s = timeline_in(known | made).duration_s
        for encoder in recipe.encoders:
            if encoder.is_imported:
                vectors = import_array(encoder.source, entry.name, duration_s)
                store.write_parts(entry.content, {encoder.key: vectors_table(vectors)})
    except VideoError as error:
        return entry.failed(error)
    except (RuntimeError, MemoryError) as error:  # How the runtimes fail, as when a GPU is full.
        return entry.failed(VideoError("crashed", f"encoding failed with {error!r}"))
    return entry._replace(duration_s=duration_s)


def content_of(video: Path) -> str:
    """What a store knows a video by, under any name."""
    return file_digest(video)[:32]


def fetch(address: str, size: int, scratch: Path) -> Path:
    """The video as a readable local file: itself, or a download in `scratch`."""
    check_size(size)
    try:
        if storage.is_local(address):
            with storage.opened(address, "read") as (_, path), Path(path).open("rb"):
                return Path(path)
        storage.download(address, scratch / "video")
    except OutageError:
        raise
    except AdsrayError as error:
        raise VideoError("unavailable", str(error)) from error
    return scratch / "video"


def _imported_keys(recipe: Recipe) -> set[str]:
    """Arrays are imported on every run: nothing in their key would show that the files have changed."""
    return {encoder.key for encoder in recipe.encoders if encoder.is_imported}
