"""Results as a table with a row a scene, or a row an ad. A failed video is a row with its reason.

There is a column for each tag, and only the last result settles which tags there are. Until then
the rows wait in a temporary file, so memory does not grow with their number.
"""

import json
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from adsray.core.results import Analysis, Result
from adsray.core.tables import csv_lines

Row = dict[str, Any]

_CELLS_AT_ONCE = 200_000
_BLOCK_BYTES = 2**20
_TEXT, _TEXTS, _NUMBER, _COUNT = pa.string(), pa.list_(pa.string()), pa.float64(), pa.int64()
_JOINERS = {"tags": "; ", "captions": " | ", "speech": " | "}


class _Layout(NamedTuple):
    rows_of: Callable[[Analysis], Iterable[Row]]
    columns: dict[str, pa.DataType]
    """Those between the video's name and its error. The tags' columns come last."""
    unlisted_tag: float | None
    """The cell of a tag that only other rows list."""


def _scene_rows(analysis: Analysis) -> Iterator[Row]:
    for number, scene in enumerate(analysis.scenes, 1):
        yield {
            "scene": number,
            "start_s": scene.start_s,
            "end_s": scene.end_s,
            "duration_s": round(scene.span.duration_s, 3),
            "confidence": scene.confidence,
            "interestingness": scene.interestingness,
            "tags": scene.present_tags,
            "captions": scene.captions,
            "part": scene.part,
            "speech": scene.speech,
            **{f"score_{tag.name}": tag.score for tag in scene.tags},
        }


def _ad_rows(analysis: Analysis) -> Iterator[Row]:
    listed = {tag.name: 0.0 for scene in analysis.scenes for tag in scene.tags}
    yield {
        **analysis.model_dump(include={"duration_s", "width", "height", "fps", "interestingness"}),
        "scenes": len(analysis.ad_scenes),
        "shots": len(analysis.ad_shots),
        **dict(analysis.pacing),
        "ad_start_s": analysis.ad_span.start_s,
        "ad_end_s": analysis.ad_span.end_s,
        "language": analysis.language,
        "speech": analysis.speech and [sentence.text for sentence in analysis.speech],
        **{f"seconds_{tag}": seconds for tag, seconds in (listed | analysis.seconds_by_tag).items()},
    }


_SCENES = _Layout(
    _scene_rows,
    {"scene": _COUNT}
    | dict.fromkeys(("start_s", "end_s", "duration_s", "confidence", "interestingness"), _NUMBER)
    | {"tags": _TEXTS, "captions": _TEXTS, "part": _TEXT, "speech": _TEXTS},
    unlisted_tag=None,
)
_ADS = _Layout(
    _ad_rows,
    {"duration_s": _NUMBER, "width": _COUNT, "height": _COUNT, "fps": _NUMBER}
    | {"interestingness": _NUMBER, "scenes": _COUNT, "shots": _COUNT}
    | dict.fromkeys(("first_cut_s", "mean_shot_s", "end_card_s", "ad_start_s", "ad_end_s"), _NUMBER)
    | {"language": _TEXT, "speech": _TEXTS},
    unlisted_tag=0.0,
)


def _as_csv(layout: _Layout, results: Iterable[Result]) -> Iterator[str]:
    with _table(layout, results) as (schema, rows):
        yield from csv_lines(schema.names, map(_with_lists_joined, rows))


def _with_lists_joined(row: Row) -> Row:
    return row | {
        column: joiner.join(row.get(column) or ()) for column, joiner in _JOINERS.items() if column in row
    }


def _as_parquet(layout: _Layout, results: Iterable[Result]) -> Iterator[bytes]:
    with _table(layout, results) as (schema, rows), tempfile.TemporaryFile() as file:
        with pq.ParquetWriter(file, schema) as writer:
            while some := list(islice(rows, 1 + _CELLS_AT_ONCE // len(schema))):
                writer.write_table(pa.Table.from_pylist(some, schema))
        file.seek(0)
        yield from iter(partial(file.read, _BLOCK_BYTES), b"")


@contextmanager
def _table(layout: _Layout, results: Iterable[Result]) -> Iterator[tuple[pa.Schema, Iterator[Row]]]:
    fixed = {"video": _TEXT, **layout.columns, "error": _TEXT, "error_message": _TEXT}
    used: set[str] = set()
    with tempfile.TemporaryFile("w+", encoding="ascii") as waiting:
        for row in _rows(layout, results):
            used.update(row)
            print(json.dumps(row), file=waiting)
        waiting.seek(0)
        unlisted = dict.fromkeys(sorted(used - fixed.keys()), layout.unlisted_tag)
        rows = (row if "error" in row else unlisted | row for row in map(json.loads, waiting))
        yield pa.schema(fixed | dict.fromkeys(unlisted, _NUMBER)), rows


def _rows(layout: _Layout, results: Iterable[Result]) -> Iterator[Row]:
    for result in results:
        if isinstance(result, Analysis):
            yield from ({"video": result.video} | row for row in layout.rows_of(result))
        else:
            yield {"video": result.video, "error": result.error.code, "error_message": result.error.message}


scenes_as_csv = partial(_as_csv, _SCENES)
scenes_as_parquet = partial(_as_parquet, _SCENES)
ads_as_csv = partial(_as_csv, _ADS)
ads_as_parquet = partial(_as_parquet, _ADS)
