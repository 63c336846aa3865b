"""A label file's bytes, text and JSON."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import webencodings
from pydantic import ValidationError

from adsray.core import storage
from adsray.core.errors import AdsrayError
from adsray.core.storage import Address

MAX_FILE_MB = 256
WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

_NOT_SPACE = re.compile(r"[^\s\ufeff]")
_UNSEEN = re.compile(r"\x1b\[[\d;]*m|[\0\x1a\xad\ufeff\u200b\u200e\u200f\u202a-\u202e\u2060]")


@contextmanager
def at(place: Address) -> Iterator[None]:
    """Put a place, such as a file or a row, before the message of any complaint made inside."""
    try:
        yield
    except AdsrayError as error:
        raise AdsrayError(f"{place}: {error}") from None
    except ValidationError as error:
        fault = error.errors()[0]
        field = ".".join(part for part in fault["loc"] if isinstance(part, str))
        found = f" (found {fault['input']!r:.60})" if fault["type"] != "missing" else ""
        raise AdsrayError(f"{place}: {field}{': ' * bool(field)}{fault['msg']}{found}") from None


def read_file(address: Address) -> bytes:
    if storage.size_bytes(address) > MAX_FILE_MB * 2**20:
        raise AdsrayError(f"{address}: is larger than the limit for label files, {MAX_FILE_MB} MB")
    return storage.read_bytes(address)


@contextmanager
def reading(address: Address) -> Iterator[bytes]:
    """A file's content. A complaint made inside names the file."""
    content = read_file(address)
    with at(address):
        yield content


def decode(content: bytes) -> str:
    if content.startswith(b"PAR1\x15"):
        raise AdsrayError("is Parquet. Give it as CSV")
    try:
        return webencodings.decode(content, "utf-8", errors="strict")[0]
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise AdsrayError(f"line {line} is not UTF-8 text. Save it as UTF-8 (in Excel, CSV UTF-8)") from None


def trim(text: str) -> str:
    """Without the outer spaces and the unseen characters that typing and pasting leave."""
    return _UNSEEN.sub("", text).replace("\xa0", " ").strip()


def is_json(content: bytes) -> bool:
    start = r'\s*+((//|#|```).*\n\s*+)?(\{|\[\s*[]{["])'
    return not content.startswith(WORKBOOK_STARTS) and bool(re.match(start, decode(content)))


def json_values(content: bytes) -> Iterator[tuple[int, Any]]:
    """The JSON values in a file, each with its first line: one document, or one a line."""
    text = decode(content)
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeats)
    line, start, end = 1, 0, 0
    while following := _NOT_SPACE.search(text, end):
        line += text.count("\n", start, following.start())
        start = following.start()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as bad:
            raise AdsrayError(f"line {bad.lineno}, column {bad.colno}: not valid JSON: {bad.msg}") from None
        except (RecursionError, ValueError):
            raise AdsrayError(f"line {line}: is nested too deeply, or holds too long a number") from None
        yield line, value


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Left to itself, the parser would keep the last of two entries and drop the first."""
    entries = dict(pairs)
    if len(entries) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise AdsrayError(f"{key!r} appears twice in one JSON object. Keep one")
    return entries
