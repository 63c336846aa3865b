"""Tables as CSV, TSV or xlsx: it finds the header and names the cells."""

import csv
import datetime
import io
import logging
import re
import unicodedata
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from adsray.core.errors import AdsrayError
from adsray.core.tables import FORMULA_STARTS
from adsray.labels.files import WORKBOOK_STARTS, decode, trim

MAX_TABLE_MB = 64
MAX_COLUMNS = 1000
MAX_ROWS_ABOVE_HEADER = 50

_UNITS = {
    "ms": "ms|msec|millis|milliseconds?|毫秒",
    "min": "mins?|minutes?",
    "frames": "frames?|帧",
    "s": "s|secs?|seconds?|秒",
}
_FILLER = re.compile(r"time|timecode|timestamp|tc|at|scene|segment|[hms]+|ff+")
_SUMMARY = re.compile(r"((grand |sub)?totals?|sum|average|mean|合计|总计|平均):?", re.IGNORECASE)

Cell = str | float
"""Text, or a workbook's number, which has no decimal mark to doubt."""
Line = tuple[int, list[Cell]]
"""A row that is not empty, with the number that an editor shows for it."""

logger = logging.getLogger(__name__)


class Sheet(NamedTuple):
    lines: Iterator[Line]
    name: str = ""
    separator: str = ""


class Column(NamedTuple):
    """A column's name and the other headings that it goes by, in lower case and without spaces."""

    name: str
    synonyms: str = ""
    """Those after a `|` count only when none before it is there."""
    vague: str = ""
    """Headings that count last of all, with a warning."""
    timed: bool = False
    """Its heading may hold a unit."""
    spreads: bool = False
    """It may take several cells: tag 1, tag 2, ..."""


VIDEO = Column(
    "video",
    "videos videofile videoname videofilename videopath file filename filepath path 视频 文件 文件名 "
    "image imagefile imagename imagepath picture photo 图片 | videoid ad adname adid",
    "creative asset spot clip name id",
)
ERROR = Column("errormessage")
"""Why a video has no result, in adsray's own tables."""


class Row(NamedTuple):
    number: int
    cells: dict[str, Cell]
    """By column name, for the columns that were asked for."""
    line: list[Cell]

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
    header: list[Cell]
    rows: list[Row]
    failed: list[str]
    """The videos whose row holds an error in place of values."""
    units: dict[str, str]
    """For each column found, the unit in its heading."""
    separator: str

    def has(self, column: Column) -> bool:
        return column.name in self.units


def read_table(
    content: bytes | list[Line], required: Sequence[Column], optional: Sequence[Column] = ()
) -> Table:
    """The one table in a file that has the required columns."""
    sheet, (number, header) = _find(read_sheets(content), required)
    places = {c: found for c in (*required, *optional, ERROR) if (found := _places(number, header, c))}
    rows = [_row(line, header, places, sheet) for line in sheet.lines if line[1] != header]
    if not rows:
        raise AdsrayError("has no rows below its header")
    failed = {r.number: str(r.get(VIDEO)) for r in rows if r.get(ERROR) and _lacks_any(r, required)}
    rows = _without_totals([row for row in rows if row.number not in failed], required)
    units = {column.name: _heading(header[found[0]], column)[1] for column, found in places.items()}
    return Table(header, rows, list(failed.values()), units, sheet.separator)


def has_columns(content: bytes | list[Line], columns: Sequence[Column]) -> bool:
    return any(not _header(sheet, columns)[1] for sheet in read_sheets(content))


def _find(sheets: list[Sheet], required: Sequence[Column]) -> tuple[Sheet, Line]:
    """The sheet that holds the table, read as far as its header."""
    tries = sorted(((sheet, *_header(sheet, required)) for sheet in sheets), key=lambda each: len(each[2]))
    if len(names := [repr(sheet.name) for sheet, _, missing in tries if sheet.name and not missing]) > 1:
        raise AdsrayError(f"the sheets {', '.join(names)} could each be the table. Join them, or keep one")
    for sheet, line, missing in tries[:1]:
        if not missing:
            return sheet, line
        if len(missing) < len(required):
            raise AdsrayError(f"row {line[0]}: the header has no column named {' or '.join(missing)}")
    raise AdsrayError(f"is empty, or lacks a header row with {', '.join(column.name for column in required)}")


def _header(sheet: Sheet, required: Sequence[Column]) -> tuple[Line, list[str]]:
    """The first of the top rows that lacks the fewest columns, and those that it lacks."""
    best: tuple[Line, list[str]] = (0, []), [column.name for column in required]
    with suppress(AdsrayError):  # With the wrong separator, quotes need not pair up.
        for line in islice(sheet.lines, MAX_ROWS_ABOVE_HEADER + 1):
            if not (missing := [column.name for column in required if not _candidates(line[1], column)]):
                return line, []
            best = min(best, (line, missing), key=lambda each: len(each[1]))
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
    for names in (column.name, *column.synonyms.split("|"), column.vague):
        if places := [place for place, (name, _) in enumerate(headings) if name in names.split()]:
            return [place for place in places if headings[place][1] == "s"] or places
    return []


def _places(number: int, header: list[Cell], column: Column) -> list[int]:
    places = _candidates(header, column)
    names = " and ".join(repr(header[place]) for place in places)
    if len(places) > 1 and not column.spreads:
        raise AdsrayError(f"row {number}: {names} could each be the {column.name}. Give just one that name")
    if places and _heading(header[places[0]], column)[0] in column.vague.split():
        logger.warning("No column is headed %r, so %s is read as that", column.name, names)
    return places


def _row(line: Line, header: list[Cell], places: dict[Column, list[int]], sheet: Sheet) -> Row:
    """Cells past the header are a list of tags that was typed without quotes, or a fault."""
    number, cells = line[0], line[1] + [""] * (len(header) - len(line[1]))
    last = max(place for place, cell in enumerate(header) if cell != "")
    typed = sheet.separator and len(header) == last + 1 and not str(cells[last]).isdecimal()
    extra = [cell for cell in cells[last + 1 :] if cell != ""]
    named: dict[str, Cell] = {}
    for column, found in places.items():
        parts = [cells[place] for place in found]
        if typed and column.spreads and last in found:
            parts, extra = parts + extra, []
        named[column.name] = "\n".join(map(str, parts)) if column.spreads else parts[0]
    if extra:
        raise AdsrayError(
            f"row {number}: {extra[0]!r} stands under no heading. Give its column one or, "
            "if a value holds the separator, put that value in quotes"
        )
    return Row(number, named, cells)


def _lacks_any(row: Row, columns: Sequence[Column]) -> bool:
    return any(str(row.get(column)).strip() == "" for column in columns)


def _without_totals(rows: list[Row], required: Sequence[Column]) -> list[Row]:
    """Total is also a brand. It is a sum only if its rows lack values, or hold mere numbers below files."""
    names = {str(row.get(VIDEO)) for row in rows}
    totals = set(filter(_SUMMARY.fullmatch, names))
    among_files = all(re.search(r"\.[a-zA-Z]\w+$", name) for name in names - totals - {""}) and names > totals
    for row in rows:
        if row.get(VIDEO) in totals and not _lacks_any(row, required):
            values = "".join(str(row.get(column)) for column in required if column != VIDEO)
            if not among_files or any(map(str.isalpha, values)):
                totals.remove(str(row.get(VIDEO)))
    for name in sorted(totals):
        logger.warning("%r is left out as a summary. If it is an ad, add its file's ending", name)
    return [row for row in rows if row.get(VIDEO) not in totals]


def read_sheets(content: bytes | list[Line]) -> list[Sheet]:
    """A workbook's visible sheets, or a text read lazily with each separator that it may use."""
    if isinstance(content, list):
        return [Sheet(iter(content))]
    if len(content) > MAX_TABLE_MB * 2**20:
        raise AdsrayError(f"is larger than the limit for tables, {MAX_TABLE_MB} MB")
    if content.startswith(WORKBOOK_STARTS):
        sheets = _open_workbook(content).worksheets
        return [Sheet(_cell_lines(sheet), sheet.title) for sheet in sheets if sheet.sheet_state == "visible"]
    text = decode(content)
    return [Sheet(text_lines(text, separator), separator=separator) for separator in ",;\t|"]


def text_lines(text: str, separator: str) -> Iterator[Line]:
    # Strict, or a stray quote would swallow the rows below it. Spaces after a quote are harmless, though.
    source = io.StringIO(re.sub(rf'" +(?=[{separator}\r\n]|$)', '"', text), newline="")
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=True)
    number = 1
    try:
        for cells in reader:
            yield from _unless_blank(number, cells)
            number = reader.line_num + 1
    except csv.Error as error:
        raise AdsrayError(f"row {number}: a quote is opened and not closed in its cell ({error})") from None


def _unless_blank(number: int, cells: Sequence[Cell]) -> Iterator[Line]:
    """A comment counts as blank."""
    if any(cells[MAX_COLUMNS:]):
        raise AdsrayError(f"row {number}: has more columns than the limit, {MAX_COLUMNS}")
    first, *rest = [_as_meant(cell) if isinstance(cell, str) else cell for cell in cells[:MAX_COLUMNS]] or [
        ""
    ]
    if any(cell != "" for cell in rest) or not (first == "" or str(first).startswith(("# ", "```"))):
        yield number, [first, *rest]


def _as_meant(cell: str) -> str:
    """adsray puts an apostrophe before a text that a spreadsheet would run as a formula."""
    return trim(cell[1:] if cell.startswith("'") and cell[1:].startswith(FORMULA_STARTS) else cell)


def _open_workbook(content: bytes) -> Any:
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            unpacked = sum(part.file_size for part in archive.infolist())
        if unpacked <= MAX_TABLE_MB * 2**20:
            with warnings.catch_warnings(action="ignore"):  # About styles, which are not needed.
                return openpyxl.load_workbook(io.BytesIO(content), data_only=True, keep_links=False)
    except Exception as error:  # openpyxl has no error type of its own for damaged files.
        raise AdsrayError(
            "cannot be opened as an xlsx workbook: it is damaged, has a password, or is in another "
            "format, such as xls, ods or Numbers. Save it as xlsx or CSV"
        ) from error
    raise AdsrayError(f"unpacks to more than the limit for tables, {MAX_TABLE_MB} MB. Save it as CSV")


def _cell_lines(sheet: Any) -> Iterator[Line]:
    rows: dict[int, dict[int, Cell]] = defaultdict(dict)
    # `iter_rows` would make every cell up to the farthest one that was ever formatted.
    for (row, column), cell in sheet._cells.items():
        if cell.value is not None:
            rows[row][column] = _shown(cell.value, cell.number_format)
    for merged in sheet.merged_cells.ranges:
        for row in range(merged.min_row + 1, merged.max_row + 1):
            if row in rows:
                rows[row][merged.min_col] = rows[merged.min_row].get(merged.min_col, "")
    for number, cells in sorted(rows.items()):
        columns = range(1, max(cells, default=0) + 1)
        yield from _unless_blank(number, [cells.get(column, "") for column in columns])


def _shown(value: object, number_format: str) -> Cell:
    if isinstance(value, float):
        return value
    if isinstance(value, datetime.time):
        value = datetime.datetime.combine(datetime.date.min, value) - datetime.datetime.min
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(value.total_seconds(), 60)
        # Excel stores a typed 1:05 as an hour and five minutes, but still shows what was typed.
        clock = f"{minutes // 60:.0f}:{minutes % 60:02.0f}"
        return f"{clock}:{seconds:06.3f}" if seconds or "s" in number_format.lower() else clock
    return str(value)
