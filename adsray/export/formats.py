"""The formats that results are written in. Each loads its libraries only when it is used."""

from __future__ import annotations

import os
import sys
from pathlib import PurePath
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Literal, NamedTuple

from adsray.core.errors import UsageError

if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from adsray.core.outputs import Outputs
    from adsray.core.results import Result
    from adsray.core.storage import Address


class _Format(NamedTuple):
    render: str
    """A function below `adsray.export`. It is handed to the writer, which says what it takes and gives."""
    writer: Literal["write_text", "write_document", "write_each", "write_project"] = "write_text"


_FORMATS = {
    "table": _Format("terminal:to_tables"),
    "jsonl": _Format("plain:to_jsonl"),
    "json": _Format("plain:to_json"),
    "csv": _Format("rows:scenes_as_csv"),
    "parquet": _Format("rows:scenes_as_parquet", "write_document"),
    "ads-csv": _Format("rows:ads_as_csv"),
    "ads-parquet": _Format("rows:ads_as_parquet", "write_document"),
    "html": _Format("plain:to_report", "write_document"),
    "vtt": _Format("timelines:to_vtt", "write_each"),
    "srt": _Format("timelines:to_srt", "write_each"),
    "otio": _Format("timelines:to_otio", "write_each"),
    "edl": _Format("timelines:to_edl", "write_each"),
    "label-studio": _Format("label_studio:to_project", "write_project"),
    "challenge": _Format("submissions:to_challenge"),
    "mediaeval": _Format("submissions:to_mediaeval"),
}
FORMATS = tuple(_FORMATS)

_BY_ENDING = {f".{name}": name for name in ("jsonl", "json", "csv", "parquet", "html", "vtt", "otio", "edl")}
_BY_ENDING |= {"": "jsonl", ".srt": "srt", ".ndjson": "jsonl", ".htm": "html", ".txt": "table"}


def write_results(
    results: Iterable[Result],
    format: str | None = None,
    out: Address | None = None,
    outputs: Outputs | None = None,
    videos: Sequence[str] = (),
) -> None:
    """To `out`, or to standard output. A wrong call fails before the first result is asked for.

    `videos` are the names of the results to come.
    """
    from adsray.core.outputs import Outputs
    from adsray.export import output

    name = format.lower() if format else _usual_format(out)
    if name not in _FORMATS:
        raise UsageError(f"there is no format {format!r}. Choose from {', '.join(FORMATS)}")
    if name == "json" and not format and len(videos) == 1:
        name = "jsonl"  # One object, which is JSON too.
    render, writer = _FORMATS[name]
    to = output.Destination(name, os.fspath(out) if out else None, outputs or Outputs("analyze"), videos)
    getattr(output, writer)(results, resolve_name(f"adsray.export.{render}"), to)


def _usual_format(out: Address | None) -> str:
    if not out:
        return "table" if sys.stdout.isatty() else "jsonl"
    ending = PurePath(out).suffix.lower()
    if ending not in _BY_ENDING:
        raise UsageError(f"no format ends in {ending}. Choose one with --format: {', '.join(FORMATS)}")
    return _BY_ENDING[ending]
