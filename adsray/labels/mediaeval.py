"""The label and run files of MediaEval's Predicting Media Interestingness task."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import chain, islice
from pathlib import PurePosixPath
from typing import NamedTuple

from adsray.core.errors import AdsrayError
from adsray.core.storage import Address
from adsray.labels.files import at, reading
from adsray.labels.table import MAX_ROWS_ABOVE_HEADER, Cell, Line, read_sheets
from adsray.labels.types import Frames, Rating

LABEL_COLUMNS = ("video", "name", "label", "score", "rank")
RUN_COLUMNS = ("video", "name", "decision", "confidence")

_NAME = re.compile(r"(\d{1,9})-(\d{1,9})\.mp4|(\d{1,9})_\d{1,9}-\d{1,9}\.jpe?g", re.IGNORECASE)
_FOLDERS = ("movies", "images")
"""Where the task keeps a video's shots and its key frames, below the video's own folder."""


class Label(NamedTuple):
    interesting: bool
    score: float


def read_labels(address: Address) -> dict[str, dict[str, Label]]:
    """Each video's labels, by the name of the shot or key frame."""
    return _read(address, LABEL_COLUMNS)


def read_run(address: Address) -> dict[str, dict[str, float]]:
    """Each video's confidences, by the name of the shot or key frame. No measure uses the decisions."""
    run = _read(address, RUN_COLUMNS)
    return {video: {name: label.score for name, label in items.items()} for video, items in run.items()}


def holds_labels(address: Address) -> bool:
    with reading(address) as content:
        return _lines(content, LABEL_COLUMNS) is not None


def frames_of(name: str) -> Frames:
    """`start-end.mp4` is a shot, and `frame_start-end.jpg` one frame of it."""
    if not (match := _NAME.fullmatch(name)):
        raise AdsrayError(f"{name!r} is neither start-end.mp4 nor frame_start-end.jpg")
    frames = Frames(int(match[1] or match[3]), int(match[2] or match[3]), name)
    if frames.last < frames.first:
        raise AdsrayError(f"{name} ends before it starts")
    return frames


def item_in(path: str) -> tuple[str, str] | None:
    """The video and the name, if a file is a shot or a key frame in its video's folder."""
    *folders, name = PurePosixPath(path).parts
    above = [folder for folder in folders if folder not in _FOLDERS]
    return (above[-1], name) if above and _NAME.fullmatch(name) else None


def with_own_files(ratings: Mapping[str, list[Rating]], videos: Mapping[str, str]) -> dict[str, list[Rating]]:
    """Moves each label of a shot or key frame that is a file of its own to that file.

    `videos` gives each address's path below the INPUT.
    """
    files = defaultdict(list)
    for address, path in videos.items():
        files[item_in(address)].append(path)
    moved = defaultdict(list)
    for video, rated in ratings.items():
        for span, score in rated:
            paths = files[video, span.name] if isinstance(span, Frames) else []
            if len(paths) > 1:
                raise AdsrayError(f"a label of {video} fits both {paths[0]} and {paths[1]}. Keep one")
            moved[paths[0] if paths else video].append(Rating(None if paths else span, score))
    return dict(moved)


def _read(address: Address, columns: tuple[str, ...]) -> dict[str, dict[str, Label]]:
    videos: dict[str, dict[str, Label]] = {}
    with reading(address) as content:
        for number, cells in _lines(content, columns) or ():
            if _is_header(cells, columns):
                continue
            with at(f"row {number}"):
                if [place for place, cell in enumerate(cells) if cell != ""] != list(range(len(columns))):
                    raise AdsrayError(f"does not hold just these {len(columns)} values: {','.join(columns)}")
                if (yes := to_number(cells[2])) not in (0, 1):
                    raise AdsrayError(f"the third column is 1 for interesting and 0 for not, not {yes:g}")
                video, name, value = str(cells[0]), str(cells[1]), Label(yes == 1, to_number(cells[3]))
                frames_of(name)
                if videos.setdefault(video, {}).setdefault(name, value) != value:
                    raise AdsrayError(f"an earlier row says otherwise of {video},{name}. Keep one")
        if not videos:
            raise AdsrayError(f"has no rows of MediaEval's {','.join(columns)}")
    return videos


def _lines(content: bytes, columns: tuple[str, ...]) -> Iterator[Line] | None:
    """The lines below any title, if the first is such a row, or the header that people add."""
    for sheet in read_sheets(content):
        with suppress(AdsrayError):  # With the wrong separator, quotes need not pair up.
            for number, cells in islice(sheet.lines, MAX_ROWS_ABOVE_HEADER + 1):
                if _is_header(cells, columns) or (len(cells) > 1 and _NAME.fullmatch(str(cells[1]))):
                    return chain([(number, cells)], sheet.lines)
                if sum(cell != "" for cell in cells) > 1:  # No title, but the header of some other table.
                    break
    return None


def _is_header(cells: list[Cell], columns: tuple[str, ...]) -> bool:
    return tuple(str(cell).casefold() for cell in cells if cell != "") == columns


def to_number(cell: Cell) -> float:
    with suppress(ValueError):
        if math.isfinite(number := float(str(cell).replace(",", ".").replace("−", "-"))):
            return number
    raise AdsrayError(f"{cell!r} is not a number")
