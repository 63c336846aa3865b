"""One reader for the tables of scenes, ratings and folds: it finds the header and names the cells."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from adsray.core.errors import AdsrayError
from adsray.labels.sheets import Cell, Line, Sheet, is_comment, read_sheets

MAX_ROWS_ABOVE_HEADER = 50

_UNITS = {
    "ms": "ms|msec|millis|milliseconds?|毫秒",
    "min": "mins?|minutes?",
    "frames": "frames?|帧",
    "s": "s|secs?|seconds?|秒",
}
_FILLER = re.compile(r"time|timecode|timestamp|tc|at|scene|segment|[hms]+|ff+")
_SUMMARY = re.compile(r"((grand |sub)?totals?|sum|average|mean|合计|总计|平均):?", re.IGNORECASE)


class Column(NamedTuple):
    """A column's name and the other headings that it goes by, in lower case and without spaces."""

    name: str
    synonyms: str = ""
    vague: str = ""
    """Headings that count only when there is no better one."""
    timed: bool = False
    """Its heading may hold a unit."""
    spreads: bool = False
    """It may take several cells: tag 1, tag 2, ..."""


VIDEO = Column(
    "video",
    "videos videofile videoname videofilename videopath file filename filepath path 视频 文件 文件名 "
    "image imagefile imagename imagepath picture photo 图片",
    "videoid ad adname adid creative asset spot clip name id",
)


class Row(NamedTuple):
    number: int
    cells: dict[str, Cell]
    """By column name, for the columns that the table has."""

    @property
    def place(self) -> str:
        return f"row {self.number}"

    def get(self, column: Column) -> Cell:
        return self.cells.get(column.name, "")

    def need(self, column: Column) -> Cell:
        if (cell := self.get(column)) == "":
            raise AdsrayError(f"the {column.name} is missing")
        return cell


class Table(NamedTuple):
    rows: list[Row]
    units: dict[str, str]
    """For each column found, the unit in its heading."""
    separator: str

    def has(self, column: Column) -> bool:
        return column.name in self.units


class _Header(NamedTuple):
    cells: list[Cell]
    places: dict[Column, list[int]]


def read_table(content: bytes, required: Sequence[Column], optional: Sequence[Column] = ()) -> Table:
    """The one table in a file that has the required columns."""
    sheet, line = _find(read_sheets(content), required)
    places = {column: found for column in (*required, *optional) if (found := _places(line, column))}
    header = _Header(line[1], places)
    rows = [row for row in _rows(sheet, header) if not _SUMMARY.fullmatch(str(row.get(VIDEO)))]
    if not rows:
        raise AdsrayError("has no rows below its header")
    units = {column.name: _heading(header.cells[found[0]], column)[1] for column, found in places.items()}
    return Table(rows, units, sheet.separator)


def has_columns(content: bytes, columns: Sequence[Column]) -> bool:
    return any(not _likeliest_header(sheet, columns)[1] for sheet in read_sheets(content))


def _find(sheets: list[Sheet], required: Sequence[Column]) -> tuple[Sheet, Line]:
    """The sheet that holds the table, read as far as its header."""
    tries = [(sheet, *_likeliest_header(sheet, required)) for sheet in sheets]
    found = [(sheet, line) for sheet, line, missing in tries if not missing]
    if len(names := [repr(sheet.name) for sheet, _ in found if sheet.name]) > 1:
        raise AdsrayError(f"the sheets {', '.join(names)} could each be the table. Join them, or keep one")
    if found:
        return found[0]
    (number, _), missing = min(
        (attempt[1:] for attempt in tries), key=lambda pair: len(pair[1]), default=((0, []), [])
    )
    if 0 < len(missing) < len(required):
        raise AdsrayError(f"row {number}: the header has no column named {' or '.join(missing)}")
    wanted = ", ".join(column.name for column in required)
    raise AdsrayError(f"is empty, or lacks a header row that names the columns {wanted}")


def _likeliest_header(sheet: Sheet, required: Sequence[Column]) -> tuple[Line, list[str]]:
    """The first of the top rows that lacks the fewest columns, and those that it lacks."""
    best: tuple[Line, list[str]] = (0, []), [column.name for column in required]
    with suppress(AdsrayError):  # With the wrong separator, quotes need not pair up.
        for line in islice(sheet.lines, MAX_ROWS_ABOVE_HEADER + 1):
            missing = [column.name for column in required if not _candidates(line[1], column)]
            if len(missing) < len(best[1]):
                best = line, missing
            if not missing:
                break
    return best


def _heading(cell: Cell, column: Column) -> tuple[str, str]:
    """A heading in the form of a column's synonyms, and its unit."""
    text = unicodedata.normalize("NFKC", str(cell)[:100])
    words = re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).casefold())
    if not column.timed:
        bare = re.sub(r"\(.*\)|\[.*\]", "", text).casefold()
        return re.sub(r"[\W\d_]" if column.spreads else r"[\W_]", "", bare), ""
    if words[1:-1] == ["in"]:  # As in "start in seconds".
        del words[1]
    units = {word: unit for word in words for unit, names in _UNITS.items() if re.fullmatch(names, word)}
    name = "".join(word for word in words if word not in units and not _FILLER.fullmatch(word))
    return name, next(iter(units.values()), "s")


def _candidates(cells: list[Cell], column: Column) -> list[int]:
    """Where the headings that suit a column best are."""
    headings = [_heading(cell, column) for cell in cells]
    for names in (column.name, column.synonyms, column.vague):
        if places := [place for place, (name, _) in enumerate(headings) if name in names.split()]:
            return [place for place in places if headings[place][1] == "s"] or places
    return []


def _places(header: Line, column: Column) -> list[int]:
    number, cells = header
    places = _candidates(cells, column)
    if len(places) > 1 and not column.spreads:
        names = " and ".join(repr(cells[place]) for place in places)
        raise AdsrayError(
            f"row {number}: {names} could each be the {column.name}. Head just one {column.name!r}"
        )
    return places


def _rows(sheet: Sheet, header: _Header) -> Iterator[Row]:
    for number, cells in sheet.lines:
        if cells == header.cells or is_comment(cells):
            continue
        padded = cells + [""] * (len(header.cells) - len(cells))
        named: dict[str, Cell] = {}
        for column, places in _with_overflow(header, (number, cells), sheet).items():
            parts = [padded[place] for place in places]
            named[column.name] = "\n".join(map(str, parts)) if column.spreads else parts[0]
        yield Row(number, named)


def _with_overflow(header: _Header, line: Line, sheet: Sheet) -> dict[Column, list[int]]:
    """The places of a row's cells. Those past the header are a list typed without quotes, or a fault."""
    number, cells = line
    last = max(place for place, cell in enumerate(header.cells) if cell != "")
    extra = [place for place in range(last + 1, len(cells)) if cells[place] != ""]
    if not extra:
        return header.places
    typed = sheet.separator and len(header.cells) == last + 1 and not str(cells[last]).isdecimal()
    for column, places in header.places.items():
        if typed and column.spreads and last in places:
            return header.places | {column: places + extra}
    raise AdsrayError(
        f"row {number}: {cells[extra[0]]!r} stands under no heading. Give its column one or, "
        "if a value holds the separator, put that value in quotes"
    )
