"""The features that need every frame: the timeline, and the text on screen."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
import pyarrow as pa

from adsray.core.results import Caption
from adsray.core.time import Span
from adsray.features.spec import ScannedFeature
from adsray.media.timeline import Timeline
from adsray.media.types import ShownFrame

if TYPE_CHECKING:
    from adsray.features.extractors.ocr.models import Ocr


class TimelineFeature(ScannedFeature):
    """The decoding pass makes it by itself. It is stored as one row."""

    name = "timeline"
    version = 2

    def scanner(self) -> Self:
        return self

    def add(self, frame: ShownFrame) -> None:
        pass

    def finish(self, timeline: Timeline) -> Timeline:
        return timeline

    def to_table(self, value: Timeline) -> pa.Table:
        return pa.table({name: [cell] for name, cell in vars(value).items()})

    def from_table(self, table: pa.Table) -> Timeline:
        row = table.to_pylist()[0]
        return Timeline(
            **row | {name: np.array(cell) for name, cell in row.items() if isinstance(cell, list)}
        )


@dataclass(frozen=True)
class ScreenText:
    captions: list[Caption]
    unread: list[Span]

    def __len__(self) -> int:
        return len(self.captions)


class Captions(ScannedFeature):
    """A row for each caption, and one without text for each span of text that could not be read."""

    name = "captions"
    version = 2
    sees_frames = True
    _SCHEMA = pa.schema({"start_s": pa.float64(), "end_s": pa.float64(), "text": pa.string()})

    def __init__(self, recognisers: Sequence[str] = (), fingerprint: str = "") -> None:
        self._recognisers, self._fingerprint = tuple(recognisers), fingerprint

    def variants(self) -> list[str]:
        return [self._fingerprint and f"-{self._fingerprint}"]

    def scanner(self) -> "_CaptionScanner":
        return _CaptionScanner(_ocr(self._recognisers, self._fingerprint))

    def to_table(self, value: ScreenText) -> pa.Table:
        rows = [*map(dict, value.captions), *(span._asdict() for span in value.unread)]
        return pa.Table.from_pylist(rows, self._SCHEMA)

    def from_table(self, table: pa.Table) -> ScreenText:
        rows = table.to_pylist()
        unread = [Span(row["start_s"], row["end_s"]) for row in rows if row["text"] is None]
        return ScreenText([Caption(**row) for row in rows if row["text"] is not None], unread)


class _CaptionScanner:
    def __init__(self, ocr: "Ocr") -> None:
        from adsray.features.extractors.ocr.reading import CaptionReader

        self._reader = CaptionReader(ocr)
        self.add = self._reader.add

    def finish(self, timeline: Timeline) -> ScreenText:
        return ScreenText(*self._reader.finish(timeline))


@functools.lru_cache(maxsize=2)
def _ocr(recognisers: tuple[str, ...], fingerprint: str) -> "Ocr":
    from adsray.features.extractors.ocr.models import Ocr

    return Ocr(recognisers)
