"""From what the user typed to a list of videos."""

import glob
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import Any, NamedTuple

import fsspec
from fsspec.implementations.local import LocalFileSystem
from fsspec.utils import glob_translate

from adsray.core.errors import AdsrayError
from adsray.core.storage import Address, absolute, locate

VIDEO_ENDINGS = frozenset(
    {".3g2", ".3gp", ".asf", ".avi", ".dv", ".f4v", ".flv", ".m2t", ".m2ts", ".m4v", ".mkv"}
    | {".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".qt", ".ts", ".vob", ".webm", ".wmv"}
)
# Archivers and file servers make these, and fill them with namesakes of the real videos.
_SYSTEM_FOLDERS = frozenset({"__MACOSX", "@eaDir", "#recycle", "$RECYCLE.BIN"})

Entry = dict[str, Any]
"""What fsspec tells of one file."""


class Source(NamedTuple):
    address: str
    name: str
    """The path below the INPUT, with more of the address if two videos would share it."""
    size: int
    stamp: str
    """Changes when the content does: the ETag, or the time of modification."""


def find_videos(inputs: Sequence[Address]) -> list[Source]:
    """The videos that files, folders and globs name, sorted by name and each one once."""
    by_address: dict[str, Source] = {}
    for given in inputs:
        for source in _sources(given):
            by_address.setdefault(source.address, source)
    return sorted(_named_apart(list(by_address.values())), key=lambda source: source.name)


def _sources(given: Address) -> list[Source]:
    if not os.fspath(given):
        raise AdsrayError("an INPUT is empty: give a file, a folder, a glob or an s3:// address")
    try:
        files, path = locate(given)
        found = _search(files, path)
    except FileNotFoundError:
        raise AdsrayError(f"{given}: no such file or folder") from None
    except (OSError, ImportError, ValueError) as error:
        raise AdsrayError(f"{given}: cannot be listed: {error}") from error
    if not found:
        raise AdsrayError(f"{given}: no videos found (looked for {' '.join(sorted(VIDEO_ENDINGS))})")
    return [
        Source(absolute(files.unstrip_protocol(entry["name"])), name, entry["size"], _stamp(entry))
        for name, entry in found.items()
    ]


def _search(files: fsspec.AbstractFileSystem, path: str) -> dict[str, Entry]:
    """Videos by name. What exists is taken literally, so `spot [final].mp4` is no glob."""
    folder, pattern = PurePosixPath(path), PurePosixPath()
    while glob.has_magic(str(folder)) and not files.exists(str(folder)):
        folder, pattern = folder.parent, folder.name / pattern
    entry = files.info(str(folder))
    if entry["type"] != "directory":
        return {} if pattern.parts else {folder.name: entry}
    return {str(name): entry for name, entry in _videos_below(files, str(folder)) if _matches(name, pattern)}


def _matches(name: PurePosixPath, pattern: PurePosixPath) -> bool:
    """As in a shell, a glob that matches a folder stands for what is in it."""
    if not pattern.parts:
        return True
    return any(re.match(glob_translate(str(pattern)), str(path)) for path in [name, *name.parents[:-1]])


def _videos_below(files: fsspec.AbstractFileSystem, folder: str) -> Iterator[tuple[PurePosixPath, Entry]]:
    for entry in files.find(folder, detail=True).values():
        name = PurePosixPath(entry["name"]).relative_to(folder)
        if name.suffix.lower() in VIDEO_ENDINGS and not any(map(_is_hidden, name.parts)):
            linked = isinstance(files, LocalFileSystem) and entry["islink"]
            yield name, files.info(entry["name"]) if linked else entry


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name in _SYSTEM_FOLDERS


def _stamp(entry: Entry) -> str:
    key = next((key for key in ("ETag", "etag", "mtime", "created") if key in entry), None)
    return str(entry[key]).strip('"') if key else ""


def _named_apart(sources: list[Source]) -> list[Source]:
    """Lengthen the names that clash by one folder at a time."""
    while True:
        uses = Counter(source.name for source in sources)
        if len(uses) == len(sources):
            return sources
        sources = [_with_parent(source) if uses[source.name] > 1 else source for source in sources]


def _with_parent(source: Source) -> Source:
    depth = source.name.count("/") + 2
    return source._replace(name="/".join(source.address.split("/")[-depth:]))
