"""From what the user typed to a list of videos."""

import glob
import logging
import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import fsspec
from fsspec.implementations.local import LocalFileSystem
from fsspec.utils import glob_translate

from adsray.core.errors import AdsrayError, bulleted, printable
from adsray.core.storage import Address, locate

logger = logging.getLogger(__name__)

VIDEO_ENDINGS = frozenset(
    {".3g2", ".3gp", ".asf", ".avi", ".dv", ".f4v", ".flv", ".m2t", ".m2ts", ".m4v", ".mkv"}
    | {".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".qt", ".ts", ".vob", ".webm", ".wmv"}
)
PICTURE_ENDINGS = frozenset(
    {".avif", ".bmp", ".gif", ".heic", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}
)
# Archivers and file systems make these. They hold namesakes of the real videos, or are locked.
_SYSTEM_FOLDERS = frozenset(
    {"__MACOSX", "@eaDir", "#recycle", "$RECYCLE.BIN", "System Volume Information", "lost+found"}
)
_THUMBNAIL_MARK = re.compile(
    r"/(thumb(nail)?s?|posters)(?=/[^/]+$)|[-_. ](thumb(nail)?|poster|cover|preview)[-_ ]?\d*$"
)
"""What sets a thumbnail's name apart from its video's, as in thumbs/spot.jpg and spot_poster.jpg."""

Entry = dict[str, Any]
"""What fsspec tells of one file."""


class Source(NamedTuple):
    address: str
    name: str
    """The path below the INPUT, with more of the address if two videos would share it."""
    size: int
    stamp: str
    """Changes when the content does: the ETag, or on a disk the file's times and inode."""


def find_videos(inputs: Sequence[Address]) -> list[Source]:
    """The videos that files, folders and globs name, sorted by name and each one once."""
    by_address: dict[str, Source] = {}
    for given in inputs:
        for source in _sources(given):
            by_address.setdefault(source.address, source)
    return sorted(named_apart(list(by_address.values())), key=lambda source: source.name)


def _sources(given: Address) -> list[Source]:
    if not os.fspath(given):
        raise AdsrayError("an INPUT is empty: give a file, a folder, a glob or an s3:// address")
    try:
        files, path = locate(given)
        found = _search(files, _direct(path) if isinstance(files, LocalFileSystem) else path)
    except FileNotFoundError:
        raise AdsrayError(f"{given}: no such file or folder") from None
    except Exception as error:  # Each kind of storage has its own errors for access and connection.
        raise AdsrayError(f"{given}: cannot be listed: {error}") from error
    if not found:
        endings = " ".join(sorted(VIDEO_ENDINGS | PICTURE_ENDINGS))
        raise AdsrayError(f"{given}: no videos or pictures found (looked for {endings})")
    is_local = isinstance(files, LocalFileSystem)
    address, stamp = (str, _local_stamp) if is_local else (files.unstrip_protocol, _remote_stamp)
    return [
        Source(address(file["name"]), printable(name), file["size"], stamp(file))
        for name, file in found.items()
    ]


def _direct(path: str) -> str:
    """A path without `..`, so that one file has one address. Links after the last `..` keep their names."""
    detour, dots, rest = f"{path}/".rpartition("/../")
    return (Path(detour + dots).resolve() / rest).as_posix() if dots else path


def _search(files: fsspec.AbstractFileSystem, path: str) -> dict[str, Entry]:
    """Videos by name. What exists is taken literally, so `spot [final].mp4` is no glob."""
    root = path
    while glob.has_magic(root) and not files.exists(root):
        root = posixpath.dirname(root)
    entry = files.info(root)
    if entry["type"] != "directory":
        return {posixpath.basename(root): entry} if root == path else {}
    pattern = _below(root, path)
    entries = _matches(files, root, pattern) if pattern else _listing(files, root)
    named = {_below(root, entry["name"]): entry for entry in entries if not _is_folder(entry)}
    videos = _ending_in(VIDEO_ENDINGS, named)
    return videos | _without_thumbnails(_ending_in(PICTURE_ENDINGS, named), videos)


def _without_thumbnails(pictures: dict[str, Entry], videos: dict[str, Entry]) -> dict[str, Entry]:
    """A picture that is named after a video beside it is no ad of its own."""
    names = {f"/{name}".casefold() for name, entry in videos.items() if entry["size"]}
    names |= {posixpath.splitext(name)[0] for name in names}
    stems = {name: posixpath.splitext(f"/{name}".casefold())[0] for name in pictures}
    passed = {name for name, stem in stems.items() if {stem, _THUMBNAIL_MARK.sub("", stem)} & names}
    if passed:
        listed = bulleted(map(printable, sorted(passed)), most=5)
        logger.warning(
            "These pictures were passed over as thumbnails of videos. Name one to take it:%s", listed
        )
    return {name: entry for name, entry in pictures.items() if name not in passed}


def _matches(files: fsspec.AbstractFileSystem, root: str, pattern: str) -> Iterator[Entry]:
    """As in a shell, a folder that matches stands for what is in it."""
    matcher = re.compile(glob_translate(pattern))
    for entry in _listing(files, root, None if "**" in pattern else pattern.count("/") + 1):
        if (name := _below(root, entry["name"])) and matcher.match(name):
            yield from _listing(files, entry["name"]) if entry["type"] == "directory" else [entry]


def _listing(files: fsspec.AbstractFileSystem, folder: str, depth: int | None = None) -> Iterator[Entry]:
    """What is below a folder. On a disk, `find` would pass over links and unreadable folders in silence."""
    if not isinstance(files, LocalFileSystem):
        yield from files.find(folder, maxdepth=depth, withdirs=True, detail=True).values()
        return
    for listed in files.ls(folder, detail=True):
        entry = _followed(files, listed)
        if _is_hidden(posixpath.basename(entry["name"])):
            continue
        yield entry
        if entry["type"] == "directory" and depth != 1 and not _leads_back(entry["name"]):
            yield from _listing(files, entry["name"], depth and depth - 1)


def _leads_back(folder: str) -> bool:
    """Whether a link to a folder would be followed for ever."""
    target = Path(folder).resolve()
    return any(parent.resolve().is_relative_to(target) for parent in Path(folder).parents)


def _followed(files: fsspec.AbstractFileSystem, entry: Entry) -> Entry:
    """A link has its target's size and stamp. A broken one stays in the list, to fail by name."""
    if entry["islink"] and Path(entry["name"]).exists():
        return files.info(entry["name"])
    return entry


def _below(root: str, path: str) -> str:
    return path.removeprefix(root.rstrip("/")).strip("/")


def _is_folder(entry: Entry) -> bool:
    """A bucket's console makes a folder as an empty object whose name ends in a slash."""
    return entry["type"] == "directory" or entry["name"].endswith("/")


def _ending_in(endings: frozenset[str], named: dict[str, Entry]) -> dict[str, Entry]:
    return {
        name: entry
        for name, entry in named.items()
        if posixpath.splitext(name)[1].lower() in endings and not any(map(_is_hidden, name.split("/")))
    }


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name in _SYSTEM_FOLDERS


def _local_stamp(entry: Entry) -> str:
    """A copy may keep the time of modification, but cannot set the time of the last change."""
    path = Path(entry["name"])
    status = path.stat(follow_symlinks=path.exists())
    return f"{status.st_mtime_ns}-{status.st_ctime_ns}-{status.st_ino}"


def _remote_stamp(entry: Entry) -> str:
    key = next((key for key in ("ETag", "etag", "mtime", "created") if key in entry), None)
    return str(entry[key]).strip('"') if key else ""


def named_apart(sources: list[Source]) -> list[Source]:
    """Lengthen the names that clash by one folder at a time."""
    while True:
        uses = Counter(source.name for source in sources)
        if len(uses) == len(sources):
            return sources
        sources = [_with_parent(source) if uses[source.name] > 1 else source for source in sources]


def _with_parent(source: Source) -> Source:
    depth = source.name.count("/") + 2
    return source._replace(name=printable("/".join(source.address.split("/")[-depth:])))
