"""The rows of a CSV, TSV or xlsx file, as numbered lists of cells."""

import csv
import datetime
import io
import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from adsray.core.errors import AdsrayError
from adsray.labels.files import decode

MAX_TABLE_MB = 64
MAX_COLUMNS = 1000
SEPARATORS = ",;\t|"

_UNSEEN = re.compile(r"\x1b\[[\d;]*m|[\0\x1a\xad\ufeff\u200b\u200e\u200f\u202a-\u202e\u2060]")

Cell = str | float
"""Text, or a workbook's number, which has no decimal mark to doubt."""
Line = tuple[int, list[Cell]]
"""A row that is not empty, with the number that an editor shows for it."""


class Sheet(NamedTuple):
    lines: Iterator[Line]
    name: str = ""
    separator: str = ""


def is_comment(cells: list[Cell]) -> bool:
    return str(cells[0]).startswith(("# ", "```")) and all(cell == "" for cell in cells[1:])


def is_workbook(content: bytes) -> bool:
    return content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def read_sheets(content: bytes) -> list[Sheet]:
    """A workbook's visible sheets, or a text read lazily with each separator that it may use."""
    if is_workbook(content):
        sheets = _open_workbook(content).worksheets
        return [Sheet(_cell_lines(sheet), sheet.title) for sheet in sheets if sheet.sheet_state == "visible"]
    if len(content) > MAX_TABLE_MB * 2**20:
        raise AdsrayError(f"is larger than the limit for tables, {MAX_TABLE_MB} MB")
    text = decode(content)
    return [Sheet(text_lines(text, separator), separator=separator) for separator in SEPARATORS]


def text_lines(text: str, separator: str) -> Iterator[Line]:
    # Strict, or a stray quote would swallow the rows below it. Spaces after a quote are harmless, though.
    source = io.StringIO(re.sub(rf'" +(?=[{separator}\r\n]|$)', '"', text), newline="")
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=True)
    number = 1
    try:
        for cells in reader:
            yield from _unless_empty(number, cells)
            number = reader.line_num + 1
    except csv.Error as error:
        raise AdsrayError(
            f"row {number}: a quote is opened and not closed at its cell's end ({error})"
        ) from None


def _unless_empty(number: int, cells: Sequence[Cell]) -> Iterator[Line]:
    if any(cells[MAX_COLUMNS:]):
        raise AdsrayError(f"row {number}: has more columns than the limit, {MAX_COLUMNS}")
    trimmed = [trim(cell) if isinstance(cell, str) else cell for cell in cells[:MAX_COLUMNS]]
    if any(cell != "" for cell in trimmed):
        yield number, trimmed


def trim(text: str) -> str:
    """Without the outer spaces and the unseen characters that typing and pasting leave."""
    return _UNSEEN.sub("", text).replace("\xa0", " ").strip()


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
        yield from _unless_empty(number, [cells.get(column, "") for column in columns])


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
