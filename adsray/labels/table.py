"""One reader for the tables of scenes, ratings and folds: it finds the header and names the cells."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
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
_FILLER = re.compile(r"time|timecode|timestamp|tc|at|scene|segment|[hms]{2,}|ff+")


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
    "videos videofile videoname videofilename videopath file filename filepath path 视频 文件 文件名",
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
    found = [
        (sheet, header) for sheet in read_sheets(content) if (header := _header(sheet, required, optional))
    ]
    wanted = ", ".join(column.name for column in required)
    if not found:
        raise AdsrayError(f"no header row names the columns {wanted}. Add one, or rename the columns")
    sheet, header = found[0]
    if sheet.name and len(found) > 1:
        names = ", ".join(repr(sheet.name) for sheet, _ in found)
        raise AdsrayError(f"the sheets {names} all have the columns {wanted}. Join them, or keep one")
    rows = list(_rows(sheet, header))
    if not rows:
        raise AdsrayError("has no rows below its header")
    units = {column.name: _heading(header.cells[at[0]], column)[1] for column, at in header.places.items()}
    return Table(rows, units, sheet.separator)


def _header(sheet: Sheet, required: Sequence[Column], optional: Sequence[Column]) -> _Header | None:
    try:
        lines = islice(sheet.lines, MAX_ROWS_ABOVE_HEADER + 1)
        line = next(line for line in lines if all(_candidates(line[1], column) for column in required))
    except (StopIteration, AdsrayError):  # With the wrong separator, quotes need not pair up.
        return None
    places = {column: _places(line, column) for column in (*required, *optional)}
    return _Header(line[1], {column: at for column, at in places.items() if at})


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
