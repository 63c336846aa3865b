"""Puts a format where it was asked for: on standard output, in a file, or in a folder of files.

Each writer checks its destination before it asks for a result. A file is written whole or not at all.
"""

import logging
import posixpath
import re
import sys
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from itertools import chain, count, islice
from pathlib import PurePosixPath
from typing import NamedTuple

from tqdm import tqdm

from adsray.core import storage
from adsray.core.errors import AdsrayError, UsageError
from adsray.core.outputs import Outputs
from adsray.core.progress import say
from adsray.core.results import Analysis, Result
from adsray.export.text import one_line, without_controls
from adsray.media.inputs import PICTURE_ENDINGS, VIDEO_ENDINGS

Results = Iterable[Result]

_LONGEST_NAME = 200
"""In bytes. File systems allow 255, and a number and an ending are added."""

logger = logging.getLogger(__name__)


class Destination(NamedTuple):
    format: str
    out: str | None
    outputs: Outputs
    videos: Sequence[str]
    """The names of those to come."""


def write_text(results: Results, render: Callable[[Results], Iterable[str]], to: Destination) -> None:
    _check(to)
    _put_text(render(results), to)


def write_document(results: Results, render: Callable[[Results], Iterable[bytes]], to: Destination) -> None:
    if not to.out and sys.stdout.isatty():
        raise UsageError(f"{to.format} cannot be shown in a terminal. Name a file with --out")
    _check(to)
    _put(render(results), to)


def write_each(results: Results, render: Callable[[Analysis], str], to: Destination) -> None:
    """A file for each video, so several videos need a folder."""
    format, out = to.format, to.out
    if out and _is_folder(out):
        _check_writable(out, out)
        taken: set[str] = set()
        for name in to.videos:
            if PurePosixPath(name).suffix.lower() not in PICTURE_ENDINGS:
                to.outputs.check(storage.join(out, _free_name(name, f".{format}", taken)))
        taken.clear()
        for video in _videos(results, format):
            address = storage.join(out, _free_name(video.video, f".{format}", taken))
            to.outputs.write(address, [render(video).encode()])
        return
    _check(to)
    videos = list(islice(_videos(results, format), 2))
    if len(videos) > 1:
        raise UsageError(f"{format} takes a file for each video. For several, name a folder: --out {format}/")
    if videos:
        _put_text([render(videos[0])], to)


def write_project(
    results: Results, render: Callable[[Iterable[Analysis]], tuple[str, str]], to: Destination
) -> None:
    """Tasks and their config: in a folder, or side by side."""
    config_out = None
    if to.out and _is_folder(to.out):
        config_out = storage.join(to.out, "config.xml")
        to = to._replace(out=storage.join(to.out, "tasks.json"))
    elif to.out and not storage.is_stream(to.out):
        config_out = re.sub(r"\.json$", "", to.out, flags=re.IGNORECASE) + ".xml"
    _check(to)
    _check(beside := to._replace(out=config_out))
    tasks, config = render(_videos(results, to.format))
    _put_text([tasks], to)
    if config_out:
        _put_text([config], beside)
        logger.info("Give Label Studio %s as the labelling config, then import %s", config_out, to.out)
    else:
        say(f"The labelling config for these tasks:\n{config}")


def _videos(results: Results, format: str) -> Iterator[Analysis]:
    for result in results:
        if isinstance(result, Analysis) and result.duration_s:
            yield result
        elif isinstance(result, Analysis):
            logger.warning("%s is a still picture, so %s leaves it out", one_line(result.video), format)


def _is_folder(out: str) -> bool:
    """A new name is a folder unless it has an ending."""
    if out.endswith(("/", "\\")):
        return True
    with storage.opened(out, "reached") as (files, path):
        return files.isdir(path) or not (PurePosixPath(path).suffix or files.exists(path))


def _check(to: Destination) -> None:
    if not (out := to.out) or storage.is_stream(out):
        return
    if out.endswith(("/", "\\")):
        raise UsageError(f"{out} is a folder. Name a file")
    if PurePosixPath(out).suffix.lower() in VIDEO_ENDINGS | PICTURE_ENDINGS:
        raise UsageError(f"--out {out} is named like an input, which would be lost. Name another file")
    to.outputs.check(out)
    _check_writable(storage.absolute(out).rpartition("/")[0], out)


def _check_writable(folder: str, out: str) -> None:
    try:
        storage.check_writable(folder)
    except AdsrayError as error:
        # The probe's own name would only puzzle.
        raise UsageError(re.sub(r"^.*\.probe(?=: )", lambda _: out, str(error))) from error


def _free_name(video: str, ending: str, taken: set[str]) -> str:
    """The video's path with another ending. It stays in its folder, and is its own on any file system."""
    parts = [re.sub(r'[\0-\x1f\x7f<>:"|?*\\]', "_", part).rstrip(". ") for part in video.split("/")]
    short = [part.encode()[:_LONGEST_NAME].decode(errors="ignore") for part in parts if part]
    path = "/".join(short) or "video"
    stems = chain([posixpath.splitext(path)[0], path], (f"{path}-{number}" for number in count(2)))
    name = next(f"{stem}{ending}" for stem in stems if _folded(f"{stem}{ending}") not in taken)
    taken.add(_folded(name))
    return name


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _put_text(pieces: Iterable[str], to: Destination) -> None:
    """Always UTF-8, whatever the terminal or pipe is thought to take."""
    shown = map(without_controls, pieces) if not to.out and sys.stdout.isatty() else pieces
    _put((piece.encode() for piece in shown), to)


def _put(pieces: Iterable[bytes], to: Destination) -> None:
    if to.out:
        to.outputs.write(to.out, pieces)
        return
    bar_lifted = tqdm.external_write_mode if sys.stdout.isatty() else nullcontext
    for piece in pieces:
        with bar_lifted():
            sys.stdout.flush()
            sys.stdout.buffer.write(piece)
            sys.stdout.buffer.flush()
