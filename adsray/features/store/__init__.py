"""The feature store: Parquet files on any fsspec address.

    store.json                       the format version
    index/<time>-<random>.parquet    a row a video: its content's digest, or why it failed
    features/<key>/<digest>.parquet  one feature of one video

No file is ever changed in place, so any number of writers can share a store. Old files of the index
are merged into one, which is written before they are removed.
"""

import functools
import io
import logging
import time
import uuid
from collections import Counter, defaultdict
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import compress
from posixpath import basename, dirname
from typing import NamedTuple, Self

import pyarrow as pa
import pyarrow.parquet as pq

from adsray.core import storage
from adsray.core.errors import AdsrayError, VideoError, printable
from adsray.core.formats import Format
from adsray.core.outages import OutageError
from adsray.features.ad import AdFeatures
from adsray.features.extractors.scanned import TimelineFeature
from adsray.features.extractors.speech import Speech
from adsray.features.recipe import Recipe
from adsray.media.inputs import Source, named_apart

logger = logging.getLogger(__name__)

FORMAT = Format("feature store", "store.json", version=1)
PARALLEL_READS = 16
MOST_INDEX_FILES = 64
_LISTED_PER_LOOKUP = 100
"""A bucket lists about this many files in the time that it takes to look one up."""
_SETTLED_NS = 600 * 10**9
"""After this long, no other writer still adds a file that sorts before."""


class Entry(NamedTuple):
    """A row of the index. The latest row for an address is the one that counts."""

    address: str
    name: str
    size: int
    stamp: str
    content: str | None = None
    error_code: str | None = None
    error_message: str | None = None
    duration_s: float | None = None

    @classmethod
    def of(cls, source: Source, known: Self | None) -> Self:
        """With its content, if the video is as it was."""
        if known and (known.size, known.stamp) == (source.size, source.stamp):
            return cls(*source, content=known.content, duration_s=known.duration_s)
        return cls(*source)

    @property
    def error(self) -> VideoError | None:
        return VideoError(self.error_code, self.error_message or "") if self.error_code else None

    def failed(self, error: VideoError) -> Self:
        return self._replace(error_code=error.code, error_message=error.message)


_INDEX = pa.schema(
    dict.fromkeys(Entry._fields, pa.string()) | {"size": pa.int64(), "duration_s": pa.float64()}
)


class Store:
    def __init__(self, address: storage.Address, *, create: bool = False) -> None:
        self.address = storage.absolute(address)
        if create and not FORMAT.marks(address):
            FORMAT.write(address)
        FORMAT.read(address)

    def entries(self) -> dict[str, Entry]:
        """Every video that was ever extracted here, by address."""
        stems = self._stems("index")
        try:
            return self._entries_in(stems)
        except AdsrayError:
            if set(stems) <= set(self._stems("index")):
                raise
        return self.entries()  # Another process has merged the files since they were listed.

    def merge_index(self) -> None:
        """Each run adds a file or more, and each later one would have to read them all."""
        settled = str(time.time_ns() - _SETTLED_NS)
        stems = [stem for stem in self._stems("index") if stem < settled]
        if len(stems) > MOST_INDEX_FILES:
            # The store may be read-only, or another process may be merging too. Nothing is lost by that.
            with suppress(AdsrayError), ThreadPoolExecutor(PARALLEL_READS) as pool:
                self._write_index(f"{stems[-1]}_merged", self._entries_in(stems).values())
                list(pool.map(storage.remove, [storage.join(self.address, _index_path(s)) for s in stems]))

    def videos(self, *, former_names: bool = False) -> list[Entry]:
        """The entries, by distinct names. A video that was moved or renamed counts once.

        One that has been deleted still counts, unless nothing was ever extracted from it.
        """
        entries = self.entries().values()
        by_content, namesakes = defaultdict(list), Counter(basename(entry.name) for entry in entries)
        for entry in entries:
            by_content[entry.content or entry.address].append(entry)
        doubtful = [e.address for same in by_content.values() for e in same if len(same) > 1 or e.error]
        with ThreadPoolExecutor(PARALLEL_READS) as pool:
            gone = set(compress(doubtful, pool.map(_is_gone, doubtful)))

        def still_counts(entry: Entry) -> bool:
            """Without its folder, a failed video may only be on another machine."""
            is_unique = namesakes[basename(entry.name)] == 1
            return self._was_extracted(entry) or (is_unique and _is_gone(dirname(entry.address)))

        kept: list[Entry] = []
        for same in by_content.values():
            present = [entry for entry in same if entry.address not in gone]
            if former_names or not present:
                present = [entry for entry in same if entry.address in gone and still_counts(entry)] + present
            kept += {entry.name: entry for entry in present}.values()
        sources = named_apart([Source(*entry[:4]) for entry in kept])
        renamed = (entry._replace(name=source.name) for entry, source in zip(kept, sources, strict=True))
        return sorted(renamed, key=lambda entry: entry.name)

    def record(self, entries: Iterable[Entry]) -> None:
        self._write_index(f"{time.time_ns()}-{uuid.uuid4().hex[:8]}", entries)

    def contents_with(self, key: str) -> set[str]:
        return set(self._stems(f"features/{key}"))

    def contents_having(self, name: str, recipe: Recipe) -> set[str]:
        """Those that have the latest version of this feature."""
        keys = self._speech_keys(recipe) if name == Speech.name else [recipe.keys[name]]
        return set().union(*map(self.contents_with, keys))

    def stored_among(self, contents: set[str], key: str, videos_in_store: int) -> set[str]:
        """A few videos are looked up one by one, so that they do not pay for the size of the store."""
        if len(contents) * _LISTED_PER_LOOKUP <= videos_in_store:
            return {content for content in contents if self.has(content, key)}
        return contents & self.contents_with(key)

    def has(self, content: str, key: str) -> bool:
        return storage.exists(storage.join(self.address, _feature_path(content, key)))

    def read(self, content: str, key: str) -> pa.Table:
        return self._read(_feature_path(content, key))

    def write(self, content: str, key: str, table: pa.Table) -> None:
        self._write(_feature_path(content, key), table)

    def features(self, entry: Entry, recipe: Recipe) -> AdFeatures:
        """A failure under another config, which left this one's features whole, does not hide them."""
        if entry.error and (not entry.content or recipe.imported):
            raise entry.error
        content, keys = str(entry.content), recipe.keys
        try:
            tables = {name: self.read(content, key) for name, key in keys.items()}
        except OutageError:
            raise
        except AdsrayError:
            is_stored = functools.cache(functools.partial(self.has, content))
            keys = recipe.keys_among(is_stored)
            if Speech.name in keys.keys() - recipe.required.keys and not is_stored(keys[Speech.name]):
                del keys[Speech.name]
                if other := next(filter(is_stored, self._speech_keys(recipe)), None):
                    keys[Speech.name] = other
            if absent := ", ".join(sorted(key for key in keys.values() if not is_stored(key))):
                lack = f"the store lacks {absent}. Run `adsray extract` on it with the same config."
                raise entry.error or VideoError("missing_features", lack) from None
            tables = {name: self.read(content, key) for name, key in keys.items()}
        return recipe.assemble(
            {name: recipe.features[name].from_table(table) for name, table in tables.items()}
        )

    def _speech_keys(self, recipe: Recipe) -> list[str]:
        """Where no language is fixed, speech in one that was may stand in."""
        return [key for key in self._keys if f"{key}-".startswith(f"{recipe.keys[Speech.name]}-")]

    @functools.cached_property
    def _keys(self) -> list[str]:
        return storage.list_names(storage.join(self.address, "features"))

    def _was_extracted(self, entry: Entry) -> bool:
        keys = map(TimelineFeature().key, range(TimelineFeature.version, 0, -1))
        return not entry.error or any(self.has(entry.content, key) for key in keys if entry.content)

    def _entries_in(self, stems: list[str]) -> dict[str, Entry]:
        with ThreadPoolExecutor(PARALLEL_READS) as pool:
            tables = pool.map(self._read, map(_index_path, stems))
            return {row["address"]: Entry(**row) for table in tables for row in table.to_pylist()}

    def _write_index(self, stem: str, entries: Iterable[Entry]) -> None:
        if rows := [entry._asdict() | {"address": printable(entry.address)} for entry in entries]:
            self._write(_index_path(stem), pa.Table.from_pylist(rows, _INDEX))

    def _stems(self, folder: str) -> list[str]:
        names = storage.list_names(storage.join(self.address, folder))
        return [name.removesuffix(".parquet") for name in names if name.endswith(".parquet")]

    def _read(self, path: str) -> pa.Table:
        address = storage.join(self.address, path)
        try:
            return pq.ParquetFile(pa.BufferReader(storage.read_bytes(address))).read(use_threads=False)
        except (pa.ArrowInvalid, OSError) as error:
            damage = f"{address} is damaged ({error}). Delete it and extract again."
            raise VideoError("damaged_features", damage) from error

    def _write(self, path: str, table: pa.Table) -> None:
        content = io.BytesIO()
        pq.write_table(table, content, compression="zstd", use_dictionary=False)
        storage.write_bytes(storage.join(self.address, path), content.getvalue())


class BestEffortStore(Store):
    """For a command that needs no store to answer. What cannot be written stays in memory."""

    def __init__(self, address: storage.Address) -> None:
        self.address = storage.absolute(address)
        self._unwritten: dict[tuple[str, str], pa.Table] = {}
        if FORMAT.marks(address):
            FORMAT.read(address)
        else:
            with suppress(AdsrayError):  # The first feature says why.
                FORMAT.write(address)

    def has(self, content: str, key: str) -> bool:
        return (content, key) in self._unwritten or super().has(content, key)

    def read(self, content: str, key: str) -> pa.Table:
        return (
            self._unwritten[content, key] if (content, key) in self._unwritten else super().read(content, key)
        )

    def write(self, content: str, key: str, table: pa.Table) -> None:
        try:
            super().write(content, key, table)
        except AdsrayError as error:
            if not self._unwritten:
                logger.warning("What is extracted now will not be kept: %s", error)
            self._unwritten[content, key] = table

    def record(self, entries: Iterable[Entry]) -> None:
        with suppress(AdsrayError):
            super().record(entries)


def _is_gone(address: str) -> bool:
    with suppress(AdsrayError):  # What cannot be reached may well be there.
        return not storage.exists(address)
    return False


def _index_path(stem: str) -> str:
    return f"index/{stem}.parquet"


def _feature_path(content: str, key: str) -> str:
    return f"features/{key}/{content}.parquet"
