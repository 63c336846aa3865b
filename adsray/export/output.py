"""Puts a format where it was asked for: on standard output, in a file, or in a folder of files.

Each writer checks its destination before it asks for a result. A file is written whole or not at all.
"""

import logging
import posixpath
import re
import sys
import tempfile
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from itertools import chain, count, islice
from pathlib import Path, PurePosixPath

from tqdm import tqdm

from adsray.core import storage
from adsray.core.errors import AdsrayError, UsageError
from adsray.core.progress import say
from adsray.core.results import Analysis, Result
from adsray.export.text import one_line, without_controls
from adsray.media.inputs import PICTURE_ENDINGS, VIDEO_ENDINGS

Results = Iterable[Result]

_LONGEST_NAME = 200
"""In bytes. File systems allow 255, and a number and an ending are added."""

logger = logging.getLogger(__name__)


def write_text(results: Results, render: Callable[[Results], Iterable[str]], _: str, out: str | None) -> None:
    _check(out)
    _put_text(render(results), out)


def write_document(
    results: Results, render: Callable[[Results], Iterable[bytes]], format: str, out: str | None
) -> None:
    if not out and sys.stdout.isatty():
        raise UsageError(f"{format} cannot be shown in a terminal. Name a file with --out")
    _check(out)
    _put(render(results), out)


def write_each(results: Results, render: Callable[[Analysis], str], format: str, out: str | None) -> None:
    """A file for each video, so several videos need a folder."""
    if out and _is_folder(out):
        _check(out, folder=True)
        taken: set[str] = set()
        for video in _videos(results, format):
            name = _free_name(video.video, f".{format}", taken)
            storage.write_bytes(storage.join(out, name), render(video).encode())
        return
    _check(out)
    videos = list(islice(_videos(results, format), 2))
    if len(videos) > 1:
        raise UsageError(f"{format} takes a file for each video. For several, name a folder: --out {format}/")
    if videos:
        _put_text([render(videos[0])], out)


def write_project(
    results: Results, render: Callable[[Iterable[Analysis]], tuple[str, str]], format: str, out: str | None
) -> None:
    """Tasks and their config: in a folder, or side by side."""
    if out and _is_folder(out):
        out, config_out = storage.join(out, "tasks.json"), storage.join(out, "config.xml")
    else:
        config_out = re.sub(r"\.json$", "", out or "", flags=re.IGNORECASE) + ".xml"
    _check(out)
    _check(out and config_out)
    tasks, config = render(_videos(results, format))
    _put_text([tasks], out)
    if out:
        _put_text([config], config_out)
        logger.info("Give Label Studio %s as the labelling config, then import %s", config_out, out)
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


def _check(out: str | None, *, folder: bool = False) -> None:
    if not out:
        return
    if out.endswith(("/", "\\")) and not folder:
        raise UsageError(f"{out} is a folder. Name a file")
    if PurePosixPath(out).suffix.lower() in VIDEO_ENDINGS | PICTURE_ENDINGS and not folder:
        raise UsageError(f"--out {out} is named like an input, which would be lost. Name another file")
    try:
        (storage.check_writable if folder else storage.check_file_writable)(out)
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


def _put_text(pieces: Iterable[str], out: str | None) -> None:
    """Always UTF-8, whatever the terminal or pipe is thought to take."""
    shown = map(without_controls, pieces) if not out and sys.stdout.isatty() else pieces
    _put((piece.encode() for piece in shown), out)


def _put(pieces: Iterable[bytes], out: str | None) -> None:
    if out:
        with tempfile.TemporaryDirectory(prefix="adsray-") as scratch:
            with (whole := Path(scratch, "results")).open("wb") as file:
                file.writelines(pieces)
            storage.upload(out, whole)
        return
    bar_lifted = tqdm.external_write_mode if sys.stdout.isatty() else nullcontext
    for piece in pieces:
        with bar_lifted():
            sys.stdout.flush()
            sys.stdout.buffer.write(piece)
            sys.stdout.buffer.flush()
