"""Rows as CSV that is safe to open in a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence

FORMULA_STARTS = tuple("=+-@\t\r\n\uff1d\uff0b\uff0d\uff20")
"""The last four are full-width forms, which East Asian spreadsheets take for the first four."""
_PIECE_CHARACTERS = 2**16


def to_csv(rows: Sequence[Mapping[str, object]]) -> bytes:
    """The columns are all the rows' keys, in order of first use."""
    return "".join(csv_lines(list(dict.fromkeys(key for row in rows for key in row)), rows)).encode()


def csv_lines(columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> Iterator[str]:
    """The file, some lines at a time."""
    text = io.StringIO()
    text.write("\ufeff")  # Without the mark, Excel garbles accents and Chinese.
    writer = csv.DictWriter(text, columns)
    writer.writeheader()
    for row in rows:
        writer.writerow({key: _cell(value) for key, value in row.items()})
        if text.tell() > _PIECE_CHARACTERS:
            yield text.getvalue()
            text.seek(0)
            text.truncate()
    yield text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, str) and value.startswith(FORMULA_STARTS):
        return f"'{value}"  # A spreadsheet would run it as a formula.
    return float(f"{value:.9g}") if isinstance(value, float) else value
