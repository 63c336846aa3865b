"""The feature store: Parquet files on any fsspec address.

    store.json                       the format version
    index/<time>-<random>.parquet    a row a video: its content's digest, or why it failed
    features/<key>/<digest>.parquet  one part of one video

No file is ever changed in place, so any number of writers can share a store. Old files of the index
are merged into one, which is written before they are removed.
"""

import io
import time
import uuid
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple, Self

import pyarrow as pa
import pyarrow.parquet as pq

from adsray.core import storage
from adsray.core.errors import AdsrayError, VideoError, printable
from adsray.core.formats import Format
from adsray.core.outages import OutageError
from adsray.features.ad import AdFeatures
from adsray.features.parts import Parts, assemble
from adsray.features.recipe import Recipe
from adsray.media.inputs import Source, named_apart

FORMAT = Format("feature store", "store.json", version=1)
PARALLEL_READS = 16
MOST_INDEX_FILES = 64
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

    def videos(self) -> list[Entry]:
        """The entries, by distinct names. A video that has moved, and so is here twice, counts once."""
        entries = {(entry.name, entry.content): entry for entry in self.entries().values()}.values()
        sources = named_apart([Source(*entry[:4]) for entry in entries])
        renamed = (entry._replace(name=source.name) for entry, source in zip(entries, sources, strict=True))
        return sorted(renamed, key=lambda entry: entry.name)

    def record(self, entries: Iterable[Entry]) -> None:
        self._write_index(f"{time.time_ns()}-{uuid.uuid4().hex[:8]}", entries)

    def contents_with(self, key: str) -> set[str]:
        return set(self._stems(f"features/{key}"))

    def has(self, content: str, key: str) -> bool:
        return storage.exists(storage.join(self.address, _part_path(content, key)))

    def read_parts(self, content: str, keys: Iterable[str]) -> Parts:
        return {key: self._read(_part_path(content, key)) for key in keys}

    def write_parts(self, content: str, parts: Parts) -> None:
        for key, table in parts.items():
            self._write(_part_path(content, key), table)

    def features(self, entry: Entry, recipe: Recipe) -> AdFeatures:
        """A failure under another config, which left this one's features whole, does not hide them."""
        may_be_stale = any(encoder.is_imported for encoder in recipe.encoders)
        if entry.error and (not entry.content or may_be_stale):
            raise entry.error
        assert entry.content
        try:
            return assemble(self.read_parts(entry.content, recipe.keys), recipe)
        except OutageError:
            raise
        except AdsrayError:
            if not (absent := sorted(key for key in recipe.keys if not self.has(entry.content, key))):
                raise
        lack = f"the store lacks {', '.join(absent)}. Run `adsray extract` on it with the same config."
        raise entry.error or VideoError("missing_features", lack)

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


def _index_path(stem: str) -> str:
    return f"index/{stem}.parquet"


def _part_path(content: str, key: str) -> str:
    return f"features/{key}/{content}.parquet"
