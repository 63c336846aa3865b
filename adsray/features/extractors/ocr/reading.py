"""Timed captions: text is found on a small picture, and read from the sharp one only where it changed."""

from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import NamedTuple

import cv2
import numpy as np
from rapidocr.utils.process_img import get_rotate_crop_image

from adsray.core.arrays import Floats, Pixels
from adsray.core.results import Caption
from adsray.core.time import CLIP_RATE, CLIP_S, Span
from adsray.features.extractors.ocr.models import Ocr, shrink_for_finding
from adsray.features.extractors.ocr.stillness import StillnessWatch, differ
from adsray.media.timeline import Timeline
from adsray.media.types import ShownFrame

MOST_LINES_PER_PICTURE = 24
MOST_NEW_LINES_PER_PICTURE = 8
"""The tallest go first. The rest of a card that stays is read from the next pictures, and the
hundred labels of a scrolling screen, which are not captions, never are."""
_LEAST_CONFIDENCE = 0.7
_LEAST_CONFIDENCE_IN_ONE_CHARACTER = 0.97
_SAME_TEXT = 0.85


class Line(NamedTuple):
    corners: Floats
    pixels: Pixels
    text: str
    confidence: float

    @property
    def is_text(self) -> bool:
        """Round and straight things are readily taken for a lone O, 0, I or 一."""
        least = _LEAST_CONFIDENCE if len(self.text) > 1 else _LEAST_CONFIDENCE_IN_ONE_CHARACTER
        return self.confidence >= least and any(map(str.isalnum, self.text))


class CaptionReader:
    """Reads one video's pictures, in order."""

    def __init__(self, ocr: Ocr) -> None:
        self._ocr = ocr
        self._watch = StillnessWatch()
        self._lines: list[Line] = []
        self._unread: list[Floats] = []
        self._readings: list[list[tuple[str, float]]] = []

    def add(self, frame: ShownFrame) -> None:
        for _ in range(frame.samples(CLIP_RATE)):
            self._look(frame.picture)

    def _look(self, picture: Pixels) -> None:
        small = shrink_for_finding(picture)
        if self._watch.sees_change(small):
            found = sorted(self._ocr.find_lines(small, picture.shape), key=_thickness, reverse=True)
            pairs = [(corners, self._known(corners, picture)) for corners in found[:MOST_LINES_PER_PICTURE]]
            self._lines = [known for _, known in pairs if known]
            self._unread = [corners for corners, known in pairs if not known]
        self._lines += [self._read(corners, picture) for corners in self._unread[:MOST_NEW_LINES_PER_PICTURE]]
        del self._unread[:MOST_NEW_LINES_PER_PICTURE]
        top_down = sorted(self._lines, key=lambda line: tuple(line.corners[0, ::-1]))
        self._readings.append([(line.text, line.confidence) for line in top_down if line.is_text])

    def finish(self, timeline: Timeline) -> tuple[list[Caption], list[Span]]:
        return join_readings(self._readings, timeline.duration_s), []

    def _known(self, corners: Floats, picture: Pixels) -> Line | None:
        for line in self._lines:
            in_same_place = np.abs(line.corners - corners).max() < _thickness(corners) / 3
            if in_same_place and not _line_changed(line, picture):
                return line
        return None

    def _read(self, corners: Floats, picture: Pixels) -> Line:
        text, confidence = self._ocr.read_line(get_rotate_crop_image(picture, corners))
        return Line(corners, _behind(corners, picture).copy(), text, confidence)


def _thickness(corners: Floats) -> float:
    return float(np.linalg.norm(corners[[1, 3]] - corners[0], axis=1).min())


def _behind(corners: Floats, picture: Pixels) -> Pixels:
    left, top, width, height = cv2.boundingRect(corners)
    return picture[top : top + height, left : left + width]


def _line_changed(line: Line, picture: Pixels) -> bool:
    """Looks at cells of a third of the line's height, so that one changed digit shows."""
    height, width = line.pixels.shape[:2]
    return differ(
        line.pixels, _behind(line.corners, picture), grid=(max(3 * width // height, 1), 3), levels=16
    )


@dataclass
class _Showing:
    first_clip: int
    last_clip: int
    text: str
    merit: float


def join_readings(readings: list[list[tuple[str, float]]], duration_s: float) -> list[Caption]:
    """Join each clip's (text, confidence) pairs into captions, which keep their best reading."""
    showings: list[_Showing] = []
    recent: list[_Showing] = []
    for clip, lines in enumerate(readings):
        recent = [showing for showing in recent if showing.last_clip >= clip - 2]  # Forgives one miss.
        for text, confidence in lines:
            merit = confidence * len(text) ** 0.1  # A line that is still appearing loses to the whole one.
            showing = _continued_by(text, recent, clip)
            if showing is None:
                showings.append(showing := _Showing(clip, clip, text, merit))
                recent.append(showing)
            showing.last_clip = clip
            if merit > showing.merit:
                showing.text, showing.merit = text, merit

    def end_s(clip: int) -> float:
        return duration_s if clip == len(readings) - 1 else (clip + 1) * CLIP_S

    return [Caption(start_s=s.first_clip * CLIP_S, end_s=end_s(s.last_clip), text=s.text) for s in showings]


def _continued_by(text: str, recent: list[_Showing], clip: int) -> _Showing | None:
    def likeness(showing: _Showing) -> float:
        first, second = (each.casefold().replace(" ", "") for each in (text, showing.text))
        if first == second:
            return 1.0
        # Two lines on screen together are two captions, and so are two prices.
        if showing.last_clip == clip or [*filter(str.isdigit, first)] != [*filter(str.isdigit, second)]:
            return 0.0
        matcher = SequenceMatcher(None, first, second)
        return matcher.ratio() if matcher.quick_ratio() >= _SAME_TEXT else 0.0

    best = max(recent, key=likeness, default=None)
    return best if best and likeness(best) >= _SAME_TEXT else None
