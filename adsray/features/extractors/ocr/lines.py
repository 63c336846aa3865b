"""One line of text: cut from a picture, read, and followed into other pictures by its pixels."""

import unicodedata
from collections.abc import Callable
from contextlib import suppress
from enum import Enum
from functools import cached_property, partial
from typing import NamedTuple

import cv2
import numpy as np

from adsray.core.arrays import Floats, Pixels
from adsray.features.extractors.ocr.models import Box, Ocr, Reading, Recogniser, resized

FINE_AREA = 480 * 288
SURE = 0.95
EDGE = 40
"""Grey levels between a letter and its background, at least."""
FULL, LOW = 48, 36
"""The height that recognisers are trained on, and one at which the bundled one is nearly as good."""
_DOUBT = 0.7
_FIRST_CJK = "\u2e80"
_TEMPLATE_THICKNESS = 24
_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32)


class Strictness(Enum):
    """The side of a spot in pixels, and the most that its ink may change while the line stays the same."""

    DIGITS = 3, 0.28
    """A 6 and an 8 differ by half a stroke."""
    USUAL = 3, 0.5
    LENIENT = 6, 0.4
    """For a line that seemed to have changed, and had not."""


class Picture:
    def __init__(self, rgb: Pixels, time_s: float) -> None:
        self.rgb, self.time_s = rgb, time_s
        self.side = float(np.sqrt(rgb.shape[0] * rgb.shape[1]))
        self._pyramid: list[Pixels] = [np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY))]

    @cached_property
    def small(self) -> Pixels:
        """Grey, and of FINE_AREA."""
        scale = FINE_AREA**0.5 / self.side
        return resized(self._pyramid[0], [max(round(side * scale), 1) for side in self.rgb.shape[1::-1]])

    @cached_property
    def edges(self) -> Pixels:
        """255 where `small` changes sharply from left to right."""
        steps = cv2.morphologyEx(self.small, cv2.MORPH_GRADIENT, np.ones((1, 3), np.uint8))
        return np.asarray(cv2.threshold(steps, EDGE, 255, cv2.THRESH_BINARY)[1])

    def cut(self, box: Box) -> Pixels:
        size = np.maximum(np.round(box.size), 4).astype(int)
        line = _cut(self.rgb, box.corners, tuple(size.tolist()))
        return resized(line, (size * min(FULL / size.min(), 1)).round().astype(int).tolist())

    def grey(self, corners: Floats, size: tuple[int, int]) -> Pixels:
        level = max(int(np.log2(np.linalg.norm(corners[1] - corners[0]) / size[0]) + 0.3), 0)
        while len(self._pyramid) <= level:
            self._pyramid.append(np.asarray(cv2.pyrDown(self._pyramid[-1])))
        return _cut(self._pyramid[level], (corners - 0.5) / 2**level + 0.5, size)


def _cut(pixels: Pixels, corners: Floats, size: tuple[int, int]) -> Pixels:
    across, down = (corners[1] - corners[0]) / size[0], (corners[3] - corners[0]) / size[1]
    matrix = np.stack([across, down, corners[0] + (across + down - 1) / 2], 1)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.asarray(cv2.warpAffine(pixels, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE))


def _place(corners: Floats, points: Floats) -> Floats:
    """Points given from 0 to 1 across and down a box, in the picture."""
    return (corners[0] + points @ (corners[[1, 3]] - corners[0])).astype(np.float32)


def grown(corners: Floats, shares: Floats) -> Floats:
    """By shares of the width and the height, on each side."""
    return _place(corners, _SQUARE + (2 * _SQUARE - 1) * shares)


class _Ink:
    """Tells a line's letters from what is behind them: they are thin, and lighter or darker."""

    def __init__(self, grey: Pixels) -> None:
        self._stroke = np.ones((round(0.2 * min(grey.shape)) * 2 + 1,) * 2, np.uint8)
        level = grey if grey.shape[1] >= len(grey) / 1.5 else np.ascontiguousarray(grey.T)
        border = level[[0, -1]].mean(0)
        without_light, without_dark = (
            np.abs(cv2.morphologyEx(level, kind, self._stroke)[len(level) // 2] - border).mean()
            for kind in (cv2.MORPH_OPEN, cv2.MORPH_CLOSE)
        )
        self._is_dark = 2 * without_dark < without_light  # Outlined letters are nearly always light.
        grey, relief = self._relief(grey)
        strokes = relief > cv2.threshold(relief, 0, 1, cv2.THRESH_OTSU)[0]
        bright, contrast = np.percentile([grey[strokes], relief[strokes]], 60, 1) if strokes.any() else (0, 1)
        behind = np.median(255 - border if self._is_dark else border)
        ground = min(max(bright - contrast, behind), bright - 8)
        self._by_level = np.interp(range(256), [0.7 * ground + 0.3 * bright, bright], [0, 1]).astype(
            np.float32
        )
        self._by_relief = np.interp(range(256), [0.1 * contrast, 0.4 * contrast], [0, 1]).astype(np.float32)

    def of(self, grey: Pixels) -> Floats:
        """From 0 to 1 for each pixel."""
        grey, relief = self._relief(grey)
        return np.minimum(cv2.LUT(grey, self._by_level), cv2.LUT(relief, self._by_relief))

    def _relief(self, grey: Pixels) -> tuple[Pixels, Pixels]:
        grey = ~grey if self._is_dark else grey
        return grey, np.asarray(cv2.morphologyEx(grey, cv2.MORPH_TOPHAT, self._stroke))


class Template:
    """The letters of a line, without the background, which may move behind them."""

    def __init__(self, box: Box, picture: Picture) -> None:
        self.strictness = Strictness.USUAL
        scale = min(_TEMPLATE_THICKNESS / box.thickness, 1)
        # The margins show a line that has grown.
        self._margins = np.array((0, 0.4) if box.is_upright else (0.4, 0)) * box.thickness / box.size
        width, height = np.maximum(np.round(box.size * (1 + 2 * self._margins) * scale), 4).astype(int)
        self._size = int(width), int(height)
        grey = picture.grey(self._window(box.corners), self._size)
        self._kind = _Ink(grey)
        self._ink = self._kind.of(grey)
        # Above and below the letters there is only background, or another line.
        self._rows = np.s_[:] if box.is_upright else np.s_[height // 7 : height - height // 7]

    def is_at(self, box: Box, picture: Picture) -> bool:
        """Judged by the worst spot, so that one changed digit shows."""
        change = cv2.absdiff(self._ink, self._ink_in(picture, self._window(box.corners), self._size))
        side, most = self.strictness.value
        side -= min(self._size) < _TEMPLATE_THICKNESS
        return bool(cv2.blur(change, (side, side), borderType=cv2.BORDER_CONSTANT)[self._rows].max() < most)

    def likeness(self, box: Box, picture: Picture) -> float:
        ink = self._ink_in(picture, self._window(box.corners), self._size)
        return cv2.matchTemplate(ink[self._rows], self._ink[self._rows], cv2.TM_CCOEFF_NORMED).item()

    def follow(self, box: Box, picture: Picture) -> Box | None:
        """Where the same letters are, at or near `box`."""
        if self.is_at(box, picture):
            return box
        size, reach = np.array(self._size), min(self._size)
        window = self._window(box.corners)
        ink = self._ink_in(picture, grown(window, reach / size), tuple((size + 2 * reach).tolist()))
        _, likeness, _, (left, top) = cv2.minMaxLoc(cv2.matchTemplate(ink, self._ink, cv2.TM_CCOEFF_NORMED))
        if likeness < 0.4:
            return None
        with suppress(cv2.error):  # The alignment did not converge.
            start = np.array([[1, 0, left], [0, 1, top]], np.float32)
            until = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.003)
            _, matrix = cv2.findTransformECC(
                self._ink, ink, start, cv2.MOTION_AFFINE, until, np.ones_like(ink, np.uint8), 3
            )
            inner = (_SQUARE + self._margins) / (1 + 2 * self._margins) * size - 0.5
            moved = Box(
                _place(window, (inner @ matrix[:, :2].T + matrix[:, 2] + 0.5 - reach) / size), box.score
            )
            if np.abs(matrix[:, :2] - np.eye(2)).max() < 0.3 and self.is_at(moved, picture):
                return moved
        return None

    def _window(self, corners: Floats) -> Floats:
        return grown(corners, self._margins)

    def _ink_in(self, picture: Picture, corners: Floats, size: tuple[int, int]) -> Floats:
        return self._kind.of(picture.grey(corners, size))


class Text(NamedTuple):
    text: str
    confidence: float
    least_chance: float
    """Of its most doubtful character."""
    is_whole: bool
    """A recogniser passes over letters that its alphabet lacks, and stays confident of the rest."""
    lost_vowels: bool
    strokes: float
    """How many a row through its middle crosses."""

    @property
    def is_sure(self) -> bool:
        return self.is_whole and self.confidence >= SURE


class _Strip:
    """A line's pixels, turned to run from left to right."""

    def __init__(self, pixels: Pixels) -> None:
        self.pixels = np.ascontiguousarray(pixels)
        self.height, self.width = pixels.shape[:2]
        grey: Pixels = np.asarray(cv2.cvtColor(self.pixels, cv2.COLOR_RGB2GRAY))
        self.ink = (_Ink(grey).of(grey) > 0.4).astype(np.int8)
        middle = self.ink[self.height * 2 // 5 : self.height * 3 // 5 + 1]
        self.strokes = (np.diff(middle, prepend=0) > 0).mean(0)
        """How many start in each column, on average over the middle rows."""

    def read_quickly(self, ocr: Ocr, height: int) -> Reading:
        """Ads set their type wide. As narrow as its number of strokes allows, it is read faster."""
        aspect, margin = self.width / self.height, round(self.height * (FULL - height) / 200)
        width = np.clip(10 * self.strokes.sum() + 16, 34 * aspect, 52 * aspect)
        return ocr.recogniser.read(self.pixels[margin : self.height - margin], height=height, width=width)

    def to_nearest_character(self, reading: Reading) -> Floats:
        """From each column, in heights of the line."""
        distances = np.abs(np.arange(self.width)[:, None] - reading.places * self.width)
        return distances.min(1, initial=self.width) / self.height

    def passed_over(self, reading: Reading) -> float:
        """The share of the strokes near which no character was read."""
        return self.strokes[self.to_nearest_character(reading) > 0.65].sum() / max(self.strokes.sum(), 1)


def read_line(ocr: Ocr, line: Pixels, again: Pixels | None, *, height: int) -> Text:
    """`again` is the same line, in this picture or another, for a closer look if the first leaves doubt."""
    turns: list[Callable[[Pixels], Pixels]] = [np.asarray]
    if line.shape[0] > 1.5 * line.shape[1]:
        turns = [np.rot90, partial(np.rot90, k=-1), _unstacked]
    strips = [_Strip(turn(line)) for turn in turns]
    readings = [strip.read_quickly(ocr, height) for strip in strips]
    # Letters on their side can be read one by one too, and then backwards, so the first good turn counts.
    merits = np.array([_merit(reading) * reading.confidence for reading in readings])
    best = int(np.argmax(merits >= 0.8 * merits.max()))
    strip, reading = strips[best], readings[best]
    is_doubtful = reading.chances.min(initial=1) < _DOUBT or strip.passed_over(reading) > 0.02
    if again is not None and reading.confidence > 0.6 and is_doubtful:
        closer = _read_closely(ocr.recogniser, np.ascontiguousarray(turns[best](again)), len(reading.text))
        reading = closer if closer.confidence > reading.confidence - 0.02 else reading
    may_be_vietnamese = height == FULL or not reading.text.isascii()
    text = _judged(reading, strip, lost_vowels=may_be_vietnamese and _lost_vowels(ocr, reading, strip))
    # Where both read the line, the recogniser that was named knows its script's look-alike letters.
    merit = 0.9 * _merit(reading)
    for other in (_read_closely(recogniser, strip.pixels, 0) for recogniser in ocr.others):
        if _merit(other) > merit:
            merit, text = _merit(other), _judged(other, strip, lost_vowels=False)
    return text


def _read_closely(recogniser: Recogniser, line: Pixels, characters: int) -> Reading:
    return recogniser.read(line, height=FULL, width=max(FULL * line.shape[1] / len(line), 20 * characters))


def _merit(reading: Reading) -> float:
    """About the number of characters that were read beyond doubt."""
    return float(np.sum(reading.chances**4))


def _unstacked(column: Pixels) -> Pixels:
    """Letters that stand one above the other, set side by side."""
    inked = _Strip(np.rot90(column)).ink.any(0)
    edges = np.flatnonzero(np.diff(inked, prepend=False, append=False)).reshape(-1, 2)
    side = column.shape[1]
    cells = np.split(column[:, side // 8 : side - side // 8], (edges[:-1, 1] + edges[1:, 0]) // 2)
    return np.hstack([cv2.resize(cell, (side * 2 // 3, side)) for cell in cells])


def _judged(reading: Reading, strip: _Strip, *, lost_vowels: bool) -> Text:
    # Korean comes out as doubtful Chinese, which the Latin words of the same line would outweigh.
    characters = zip(reading.text.replace(" ", ""), reading.chances, strict=False)
    of_chinese = [chance for character, chance in characters if character >= _FIRST_CJK]
    is_whole = bool(strip.passed_over(reading) < 0.25 and np.mean(of_chinese or 1) > 0.75 and not lost_vowels)
    least_chance = float(reading.chances.min(initial=1))
    return Text(reading.text, reading.confidence, least_chance, is_whole, lost_vowels, strip.strokes.sum())


def _lost_vowels(ocr: Ocr, reading: Reading, strip: _Strip) -> bool:
    """Most of Vietnamese's vowels are not in the alphabet. They show in the ink without its accents."""
    if reading.confidence < 0.8 or max(reading.text, default="") >= _FIRST_CJK:
        return False
    _, labels, blobs, centres = cv2.connectedComponentsWithStats(strip.ink.view(np.uint8))
    _, top, width, height, _ = blobs.T / strip.height
    is_off_the_middle = ((top > 0) & (top + height < 0.45)) | ((top > 0.62) & (top + height < 1))
    is_accent = is_off_the_middle & (np.maximum(width, height) < 0.35) & (blobs[:, cv2.CC_STAT_AREA] >= 3)
    columns = centres[is_accent, 0].astype(int)
    is_on_a_letter = strip.ink[strip.height * 2 // 5 : strip.height * 3 // 4, columns].any(0)
    if not (is_on_a_letter & (strip.to_nearest_character(reading)[columns] > 0.2)).any():
        return False
    bare = cv2.GaussianBlur(((labels > 0) & ~is_accent[labels]).astype(np.uint8) * 255, (3, 3), 0)
    again = _Strip(np.dstack([bare] * 3)).read_quickly(ocr, LOW)
    # One more vowel also comes of leaving out a logo's ornament.
    least = 2 if reading.text.isascii() else 1
    return again.confidence > 0.85 and _vowels(again.text) - _vowels(reading.text) >= least


def _vowels(text: str) -> int:
    return sum(letter in "aeiouy" for letter in unicodedata.normalize("NFD", text.casefold()))
