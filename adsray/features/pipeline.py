"""The one way from videos to features: plan, decode, encode, store.

The command line, search, Ray Data and the endpoint only schedule these steps.
"""

import copy
import os
import tempfile
import threading
import time
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from adsray.core.errors import AdsrayError, VideoError, printable
from adsray.core.outages import reporting_full_disk
from adsray.core.progress import progress_bar
from adsray.core.sandbox import Sandboxes
from adsray.features.ad import AdFeatures
from adsray.features.decoding import Decoded, Needs, decode, load_scanners
from adsray.features.recipe import Recipe
from adsray.features.runtime import Runtime, usable_threads
from adsray.features.spec import Feature, ScannedFeature, Video
from adsray.features.store import Entry, Store
from adsray.features.store.content import fetch, unchanged
from adsray.media.inputs import Source

_INDEX_INTERVAL_S = 20
_PASSING_ERRORS = ("unavailable", "changed")


@dataclass(frozen=True)
class Task:
    """A video on its way, with the names of the features that the store lacks for it."""

    entry: Entry
    missing: frozenset[str]
    decoded: Decoded = field(default_factory=Decoded)
    was_read: bool = False
    """The index has a content for its address, which a failure to read the file now must not erase."""


Scheduler = Callable[[Sequence[Task], Store, Recipe], Generator[Entry, None, None]]


def plan(sources: Sequence[Source], store: Store, recipe: Recipe) -> list[Task]:
    """A task for each source, from the index and listings alone. One that is done has nothing missing."""
    store.merge_index()
    index = store.entries()
    known = [index.get(printable(source.address)) for source in sources]
    entries = [Entry.of(source, row) for source, row in zip(sources, known, strict=True)]
    contents = {entry.content for entry in entries if entry.content}
    stored = {
        name: set() if name in recipe.imported else store.stored_among(contents, key, len(index))
        for name, key in recipe.keys.items()
    }
    tasks = [
        Task(
            each,
            frozenset(n for n in stored if each.content not in stored[n]),
            was_read=bool(row and row.content),
        )
        for each, row in zip(entries, known, strict=True)
    ]
    with suppress(AdsrayError):  # A read-only store has all that these need.
        store.record(
            task.entry
            for task, row in zip(tasks, known, strict=True)
            if row and not task.missing and (row.error or row.name != task.entry.name)
        )
    return tasks


def run(
    tasks: Sequence[Task], store: Store, recipe: Recipe, scheduler: Scheduler, *, progress: bool
) -> Generator[Entry, None, None]:
    """Each task's row of the index, in their order, as soon as the store has its features."""
    finished = {task.entry.address: task.entry for task in tasks if not task.missing}
    to_do = [task for task in tasks if task.missing]
    read_before = {task.entry.address for task in to_do if task.was_read}
    unindexed, indexed_at = [], time.monotonic()
    try:
        with closing(scheduler(to_do, store, recipe)) as scheduled:
            fresh = iter(progress_bar("Extracting", scheduled, len(to_do))) if progress else scheduled
            for task in tasks:
                while task.entry.address not in finished:
                    entry = next(fresh)
                    finished[entry.address] = entry
                    if entry.error_code not in _PASSING_ERRORS or entry.address not in read_before:
                        unindexed.append(entry)
                    if time.monotonic() - indexed_at > _INDEX_INTERVAL_S:
                        store.record(unindexed)
                        unindexed, indexed_at = [], time.monotonic()
                yield finished.pop(task.entry.address)
            if to_do:
                next(fresh, None)  # It ends in good order, and is not interrupted.
    finally:
        store.record(unindexed)  # Rows that a crash loses cost the next run a download, but no encoding.


class Pipeline:
    """Any number of threads may use it at once. What it needs is loaded once, when first needed."""

    def __init__(self, recipe: Recipe, threads: int) -> None:
        self.recipe = recipe
        self._decoders, self._runtime = Sandboxes(threads), Runtime(threads)
        self._loaded: dict[str, Feature] = {}
        self._loading = threading.Lock()

    def features(self, path: Path, names: Collection[str] = ()) -> AdFeatures:
        """Without a store."""
        names = names or self.recipe.keys
        return self.recipe.assemble(dict(self.compute(path.name, self._decoded(path, names, 1), names)))

    def decode(self, task: Task, store: Store, threads: int = 1) -> Task:
        """The task with its video decoded, or with its error."""
        entry = task.entry
        try:
            with tempfile.TemporaryDirectory(prefix="adsray-") as scratch:
                path = fetch(entry.address, entry.size, Path(scratch))
                with unchanged(path) as content:
                    entry = entry._replace(content=content)
                    stored = {name for name, key in self.recipe.keys.items() if store.has(content, key)}
                    missing = frozenset(self.recipe.keys.keys() - stored).union(self.recipe.imported)
                    return Task(entry, missing, self._decoded(path, missing, threads))
        except VideoError as error:
            is_trusted = error.code != "changed"
            return replace(task, entry=(entry if is_trusted else entry._replace(content=None)).failed(error))

    def encode(self, task: Task, store: Store) -> Entry:
        """Compute and store what is missing. Returns the video's row for the index."""
        entry, features, keys = task.entry, self.recipe.features, self.recipe.keys
        if entry.error:
            return entry
        assert entry.content
        read = {"timeline", *filter(None, (features[name].rows_follow for name in task.missing))}
        try:
            values = {
                n: features[n].from_table(store.read(entry.content, keys[n])) for n in read - task.missing
            }
            for name, value in self.compute(entry.name, task.decoded, task.missing, values):
                store.write(entry.content, keys[name], features[name].to_table(value))
                values = values | {name: value}
        except VideoError as error:
            return entry.failed(error)
        return entry._replace(duration_s=values["timeline"].duration_s)

    def compute(
        self, video: str, decoded: Decoded, names: Collection[str], stored: Mapping[str, Any] = {}
    ) -> Iterator[tuple[str, Any]]:
        """Each feature's name and value. They are computed side by side, so that no core waits."""
        self.load(names)
        known = {**stored, **decoded.scanned}
        futures: dict[str, Future[Any]] = {}

        def value_of(feature: Feature) -> Any:
            frames = decoded.frames[feature.frames] if feature.frames else []
            leader = feature.rows_follow
            computed = {leader: futures[leader].result()} if leader and leader in futures else {}
            given = Video(video, frames, decoded.sound, known | computed)
            try:
                return feature.checked(feature.compute(given), given)
            except AdsrayError:
                raise
            except Exception as error:  # As when a GPU is full. It costs this video alone.
                raise VideoError("crashed", f"encoding {feature.name} failed with {error!r}") from error

        yield from decoded.scanned.items()
        with ThreadPoolExecutor() as pool:
            for name in self.recipe.features:  # In their order, so none waits for one that has not begun.
                if name in names and name not in known:
                    futures[name] = pool.submit(value_of, self._loaded[name])
        # One that fails does not keep the others from the store.
        for name in sorted(futures, key=lambda name: (bool(futures[name].exception()), name)):
            yield name, futures[name].result()

    def needs(self, names: Iterable[str]) -> Needs:
        return Needs.of([self.recipe.features[name] for name in names], self.recipe.reader)

    def load(self, names: Iterable[str]) -> None:
        with self._loading:
            for name in sorted(set(names) - self._loaded.keys()):
                if not isinstance(feature := copy.copy(self.recipe.features[name]), ScannedFeature):
                    try:
                        with reporting_full_disk():
                            feature.load(self._runtime)
                    except AdsrayError:
                        raise
                    except Exception as error:
                        raise AdsrayError(f"the encoder {name} cannot be loaded: {error!r}") from error
                    self._loaded[name] = feature

    def warm_up_encoders(self, names: Iterable[str]) -> None:
        """Ahead of time, so that the first video takes no longer than the rest."""
        self.load(names)
        self._runtime.warm_up()

    def warm_up_decoders(self, names: Iterable[str]) -> None:
        self._decoders.run_in_each(load_scanners, self.needs(names))

    def close(self) -> None:
        self._decoders.close()
        self._runtime.close()

    def _decoded(self, path: Path, names: Iterable[str], threads: int) -> Decoded:
        if not (needs := self.needs(names)):
            return Decoded()
        with self._decoders.borrowed() as decoder:
            return Decoded.joined(decoder.stream(decode, path, needs, threads))


def in_this_process(
    tasks: Sequence[Task], store: Store, recipe: Recipe, meanwhile: Callable[[], object] = lambda: None
) -> Generator[Entry, None, None]:
    """The scheduler without Ray: a video on each core. `meanwhile` is called as the first are decoded."""
    cores = usable_threads()
    loaded: Future[None] = Future()

    def work(task: Task) -> Entry:
        task = pipeline.decode(task, store, threads=max(cores // len(tasks), 1))
        loaded.result()  # Loading imports much, which is safe in one thread only.
        return pipeline.encode(task, store)

    # More than the cores, since a video needs no decoder while it is downloaded or encoded.
    pool = ThreadPoolExecutor(cores + 2, thread_name_prefix="video")
    try:
        with warm_pipeline(recipe) as pipeline:
            entries = pool.map(work, tasks)
            meanwhile()
            pipeline.load(frozenset().union(*(task.missing for task in tasks)))
            loaded.set_result(None)
            yield from entries
    finally:
        loaded.cancel()
        pool.shutdown(wait=False, cancel_futures=True)


_idle: dict[tuple[int, Recipe], Pipeline] = {}
"""By process id, since a forked process must not share its parent's decoders."""


@contextmanager
def warm_pipeline(recipe: Recipe) -> Iterator[Pipeline]:
    """Encoders take longer to load than a short ad takes to read, so they stay for the next call."""
    key = (os.getpid(), recipe)
    pipeline = _idle.pop(key, None) or Pipeline(recipe, usable_threads())
    try:
        yield pipeline
    except BaseException:
        pipeline.close()
        raise
    if _idle.setdefault(key, pipeline) is not pipeline:
        pipeline.close()
