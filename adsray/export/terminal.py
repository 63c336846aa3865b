"""Scenes as a table for people to read."""

import io
import shutil
from collections.abc import Iterable, Iterator

from rich import box
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from adsray.core.results import Analysis, Result, Scene
from adsray.export.pacing import pacing_of, present_tags
from adsray.export.text import one_line

_COLUMNS_FROM = 64
"""A narrower terminal gets each scene's cells one below the other."""
_WIDEST = 140
_CAPTION_CELLS = 110


def to_tables(results: Iterable[Result]) -> Iterator[str]:
    for number, result in enumerate(results):
        yield "\n" * bool(number) + to_table(result)


def to_table(result: Result, width: int | None = None) -> str:
    """As wide as the terminal, unless `width` is given."""
    width = width or min(shutil.get_terminal_size((_WIDEST, 0)).columns, _WIDEST)
    page = io.StringIO()
    console = Console(file=page, width=width, color_system=None, force_jupyter=False, legacy_windows=False)
    console.print(*_parts(result, width), sep="\n")
    return "".join(f"{line.rstrip()}\n" for line in page.getvalue().splitlines())


def _parts(result: Result, width: int) -> list[RenderableType]:
    if not isinstance(result, Analysis):
        return [_text(f"{result.video}: failed ({result.error.code})")]
    heading = [_text(f"{result.video}: {_facts(result)}")]
    if result.duration_s:
        heading.append(_text(_pacing(result)))
    return [*heading, *([_columns(result)] if width >= _COLUMNS_FROM else _stacked(result))]


def _facts(analysis: Analysis) -> str:
    facts = [f"{analysis.duration_s:.1f} s" if analysis.duration_s else "a still picture"]
    facts.append(f"{analysis.width} × {analysis.height}")
    if analysis.interestingness is not None:
        facts.append(f"interest {analysis.interestingness:.2f}")
    return ", ".join(facts)


def _pacing(analysis: Analysis) -> str:
    pacing = pacing_of(analysis)
    facts = ["one shot"]
    if pacing.first_cut_s is not None:
        shots = f"{len(analysis.shots)} shots of {pacing.mean_shot_s:.1f} s on average"
        facts = [shots, f"first cut at {pacing.first_cut_s:.1f} s"]
    if pacing.end_card_s is not None:
        facts.append(f"end card from {pacing.end_card_s:.1f} s")
    return ", ".join(facts)


def _columns(analysis: Analysis) -> Table:
    """Leaves out the columns that would be empty."""
    cells = [_cells(analysis, scene) for scene in analysis.scenes]
    numbers = [Column(name, justify="right", no_wrap=True) for name in ("start", "end", "interest")]
    words = [Column(name, overflow="fold") for name in ("tags", "captions")]
    columns = [column for column in numbers + words if any(row[str(column.header)] for row in cells)]
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for row in cells:
        table.add_row(*(row[str(column.header)] for column in columns))
    return table


def _stacked(analysis: Analysis) -> Iterator[RenderableType]:
    for scene in analysis.scenes:
        start, end, interest, *words = _cells(analysis, scene).values()
        yield _text(f"{start} to {end} s" + (f", interest {interest}" if interest else ""))
        yield from (Padding(cell, (0, 0, 0, 2)) for cell in words if cell)


def _cells(analysis: Analysis, scene: Scene) -> dict[str, Text]:
    captions = _text(" / ".join(analysis.captions_in(scene)))
    captions.truncate(_CAPTION_CELLS, overflow="ellipsis")
    return {
        "start": _text(f"{scene.start_s:.1f}"),
        "end": _text(f"{scene.end_s:.1f}"),
        "interest": _text("" if scene.interestingness is None else f"{scene.interestingness:.2f}"),
        "tags": _text(", ".join(present_tags(scene))),
        "captions": captions,
    }


def _text(words: str) -> Text:
    """In a plain string, Rich would read [brackets] as styles and :colons: as emoji."""
    return Text(one_line(words), overflow="fold")
