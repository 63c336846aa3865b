"""Scenes as a table for people to read."""

import io
import shutil
from collections.abc import Iterable, Iterator

from rich import box
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from adsray.core.results import Analysis, Hit, Result, Scene, Timed
from adsray.export.text import one_line

_COLUMNS_FROM = 64
"""A narrower terminal gets each scene's cells one below the other."""
_WIDEST = 140
_CAPTION_CELLS = 110
_NUMBERS = {"start", "end", "interest", "match"}


def to_tables(results: Iterable[Result]) -> Iterator[str]:
    for number, result in enumerate(results):
        yield "\n" * bool(number) + to_table(result)


def to_table(result: Result, width: int | None = None) -> str:
    """As wide as the terminal, unless `width` is given."""
    width = width or _terminal_width()
    return _drawn(_parts(result, width), width)


def hits_as_table(hits: Iterable[Hit]) -> str:
    rows = [
        {
            "video": _text(hit.video),
            **_times(hit),
            "match": _text(f"{hit.similarity:.3f}"),
            **_words(hit.tags, hit),
        }
        for hit in hits
    ]
    return _drawn([_columns(rows)], _terminal_width()) if rows else "No other scene is in the store."


def _terminal_width() -> int:
    return min(shutil.get_terminal_size((_WIDEST, 0)).columns, _WIDEST)


def _drawn(parts: Iterable[RenderableType], width: int) -> str:
    page = io.StringIO()
    console = Console(file=page, width=width, color_system=None, force_jupyter=False, legacy_windows=False)
    console.print(*parts, sep="\n")
    return "".join(f"{line.rstrip()}\n" for line in page.getvalue().splitlines())


def _parts(result: Result, width: int) -> list[RenderableType]:
    if not isinstance(result, Analysis):
        return [_text(f"{result.video}: failed ({result.error.code})")]
    heading = [_text(f"{result.video}: {_facts(result)}")]
    if result.duration_s:
        heading.append(_text(_pacing(result)))
    if result.unread_text:
        when = f": {', '.join(map(_range, result.unread_text))}" if result.duration_s else ""
        heading.append(_text(f"some text on screen could not be read{when}"))
    rows = [_cells(scene) for scene in result.scenes]
    return [*heading, *([_columns(rows)] if width >= _COLUMNS_FROM else _stacked(rows))]


def _facts(analysis: Analysis) -> str:
    facts = [f"{analysis.duration_s:.1f} s" if analysis.duration_s else "a still picture"]
    facts.append(f"{analysis.width} × {analysis.height}")
    if analysis.language:
        facts.append(f"speech in {analysis.language}")
    if analysis.interestingness is not None:
        facts.append(f"interest {analysis.interestingness:.2f}")
    return ", ".join(facts)


def _pacing(analysis: Analysis) -> str:
    pacing = analysis.pacing
    facts = ["one shot"]
    if pacing.first_cut_s is not None:
        shots = f"{len(analysis.ad_shots)} shots of {pacing.mean_shot_s:.1f} s on average"
        facts = [shots, f"first cut at {pacing.first_cut_s:.1f} s"]
    if pacing.end_card_s is not None:
        facts.append(f"end card from {pacing.end_card_s:.1f} s")
    if analysis.ad_span.span == (0, analysis.duration_s):
        return ", ".join(facts)
    return f"the ad runs from {_range(analysis.ad_span)}. From its start: {', '.join(facts)}"


def _range(timed: Timed) -> str:
    return f"{timed.start_s:.1f} to {timed.end_s:.1f} s"


def _columns(rows: list[dict[str, Text]]) -> Table:
    """Leaves out the columns that would be empty."""
    names = [name for name in rows[0] if any(row[name] for row in rows)]
    columns = [
        Column(name, justify="right", no_wrap=True) if name in _NUMBERS else Column(name, overflow="fold")
        for name in names
    ]
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for row in rows:
        table.add_row(*(row[name] for name in names))
    return table


def _stacked(rows: list[dict[str, Text]]) -> Iterator[RenderableType]:
    for row in rows:
        start, end, interest, *words = row.values()
        yield _text(f"{start} to {end} s" + (f", interest {interest}" if interest else ""))
        yield from (Padding(cell, (0, 0, 0, 2)) for cell in words if cell)


def _cells(scene: Scene) -> dict[str, Text]:
    return {
        **_times(scene),
        "interest": _text("" if scene.interestingness is None else f"{scene.interestingness:.2f}"),
        **_words(scene.present_tags if scene.part == "ad" else [f"({scene.part})"], scene),
    }


def _times(scene: Scene | Hit) -> dict[str, Text]:
    return {"start": _text(f"{scene.start_s:.1f}"), "end": _text(f"{scene.end_s:.1f}")}


def _words(tags: list[str], scene: Scene | Hit) -> dict[str, Text]:
    cells = {"captions": _text(" / ".join(scene.captions)), "speech": _text(" ".join(scene.speech or ()))}
    for cell in cells.values():
        cell.truncate(_CAPTION_CELLS, overflow="ellipsis")
    return {"tags": _text(", ".join(tags)), **cells}


def _text(words: str) -> Text:
    """In a plain string, Rich would read [brackets] as styles and :colons: as emoji."""
    return Text(one_line(words), overflow="fold")
