"""Fills a store: works out what is missing, and takes one video at a time through the two stages."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from adsray.core import storage
from adsray.core.errors import AdsrayError, VideoError, printable
from adsray.core.outages import OutageError
from adsray.features.extractors.arrays import import_array
from adsray.features.parts import timeline_in, vectors_table
from adsray.features.prepare import Prepared
from adsray.features.recipe import CAPTIONS, TIMELINE, Recipe
from adsray.features.runtime.hub import file_digest
from adsray.features.stages import EncodeStage, Extractor, PrepareStage
from adsray.features.store import Entry, Store
from adsray.media.inputs import Source
from adsray.media.limits import check_size

_LISTED_PER_LOOKUP = 100
"""A bucket lists about this many files in the time that it takes to look one up."""


@dataclass(frozen=True)
class Job:
    entry: Entry
    missing: frozenset[str]
    prepared: Iterable[Prepared] = ()


def plan(sources: Sequence[Source], store: Store, recipe: Recipe) -> tuple[list[Entry], list[Job]]:
    """The videos that are done, and a job for each of the rest, from the index and listings alone."""
    store.merge_index()
    index, keys = store.entries(), recipe.keys
    entries = [_entry_for(source, index.get(printable(source.address))) for source in sources]
    contents = {entry.content for entry in entries if entry.content}
    stored = {key: _stored_among(contents, key, store, len(index)) for key in keys - _imported_keys(recipe)}
    done, jobs = [], []
    for entry in entries:
        if missing := frozenset(key for key in keys if entry.content not in stored.get(key, ())):
            jobs.append(Job(entry, missing))
        else:
            done.append(entry)
    store.record(entry for entry in done if entry.name != index[printable(entry.address)].name)
    # The largest go first, so that no worker starts a long video when the others are nearly done.
    return done, sorted(jobs, key=lambda job: -job.entry.size)


def _entry_for(source: Source, known: Entry | None) -> Entry:
    """With its content, if the video is as it was."""
    if known and not known.error and (known.size, known.stamp) == (source.size, source.stamp):
        return known._replace(**source._asdict())
    return Entry(*source)


def _stored_among(contents: set[str], key: str, store: Store, videos_in_store: int) -> set[str]:
    """A few videos are looked up one by one, so that they do not pay for the size of the store."""
    if len(contents) * _LISTED_PER_LOOKUP <= videos_in_store:
        return {content for content in contents if store.has(content, key)}
    return contents & store.contents_with(key)


def fill(
    job: Job, store: Store, extractor: Extractor, meanwhile: Callable[[], object] = lambda: None
) -> Entry:
    """`meanwhile` is called once the decoder has started, and can work on by itself."""
    with prepared_job(job, store, extractor.recipe, extractor.prepare) as started:
        meanwhile()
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
    if size:  # A broken link has none either, and only opening it tells it from an empty file.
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
