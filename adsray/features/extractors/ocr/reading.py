"""Reads a video's text. The networks are costly, so pixels decide when to run them.

A known line is followed by its pixels and not read again. New lines are looked for in a coarse
picture, and in a fine one when sharp edges appear that stay.
"""

from collections import deque
from dataclasses import dataclass
from functools import partial
from itertools import takewhile

import cv2
import numpy as np

from adsray.core.arrays import Pixels
from adsray.core.results import Caption
from adsray.core.time import CLIP_RATE, CLIP_S, Span, clip_middle_s
from adsray.features.extractors.ocr.captions import Sighting, join_sightings
from adsray.features.extractors.ocr.lines import (
    EDGE,
    FINE_AREA,
    FULL,
    LOW,
    Picture,
    Strictness,
    Template,
    grown,
    read_line,
)
from adsray.features.extractors.ocr.models import Box, Ocr
from adsray.media.timeline import Timeline
from adsray.media.types import ShownFrame

_COARSE_AREA, _STILL_AREA = 320 * 192, 800 * 480
_LARGE = 0.045
"""A line this thick, against the side of a square of the picture's area, shows in the coarse picture."""
_FINE_EVERY_S, _MOVING_EVERY_S, _COARSE_EVERY_S = 1.0, 1.0, 1.5
_MOST_NEW_LINES = 10
"""In a picture that is changing: the hundred labels of a scrolling screen are not captions."""
_BETWEEN_S = (0.21, 0.29)
"""After a sample. What lasts 0.3 s and misses both samples is on screen at both of these times."""
_NOISE = 14
_ALIKE = 0.7
_SMALL_PRINT, _BRIEF_WORD, _ANY_TEXT = 0.3, 0.28, 0.15
"""The share of a word's area that new edges take, at least, before each kind of search."""


@dataclass(eq=False)
class _Line:
    box: Box
    template: Template
    sighting: Sighting
    is_settled: bool
    """A finer box would not be read any better."""


class CaptionReader:
    """Takes every frame of one video, in order."""

    def __init__(self, ocr: Ocr) -> None:
        self._ocr = ocr
        self._clips = 0
        self._waiting: Picture | None = None
        self._between: list[Picture] = []
        self._earlier: deque[Picture] = deque(maxlen=4)
        self._searched: Picture | None = None
        self._searched_finely: Picture | None = None
        self._lines: list[_Line] = []
        self._sightings: list[Sighting] = []

    def add(self, frame: ShownFrame) -> None:
        for _ in range(frame.samples(CLIP_RATE)):
            sample = Picture(frame.picture, clip_middle_s(self._clips))
            if self._waiting:
                self._look(self._waiting, sample)
                self._look_between(self._waiting, sample)
            self._waiting, self._between = sample, []
            self._clips += 1
        last_s = clip_middle_s(self._clips - 1)
        if self._waiting:
            count = sum(frame.start_s <= last_s + after_s < frame.end_s for after_s in _BETWEEN_S)
            self._between += [Picture(frame.picture, self._clips * CLIP_S) for _ in range(count)]

    def finish(self, timeline: Timeline) -> tuple[list[Caption], list[Span]]:
        """The captions, and when there is text that could not be read."""
        if self._waiting:
            self._look(self._waiting, self._waiting)
            self._look_between(self._waiting, self._waiting)
        return join_sightings(self._sightings, timeline.duration_s)

    def _look(self, picture: Picture, later: Picture) -> None:
        lost = self._follow(picture)
        if self._needs_fine_search(picture, later):
            self._searched = picture
            area = _STILL_AREA if self._clips == 1 and picture is later else FINE_AREA
            if self._search(picture, later, lost, area):
                self._searched_finely = picture
        elif self._needs_coarse_search(picture, later, lost):
            self._searched = picture
            self._search(picture, later, lost, _COARSE_AREA)
        for line in lost:
            # A new price in small print is too slight a change to start a search.
            has_digits = line.template.strictness is Strictness.DIGITS and line.sighting.is_legible
            is_left = has_digits and all(line.box.share_in(other.box) < 0.5 for other in self._lines)
            if is_left and line.template.likeness(line.box, picture) > _ALIKE:
                self._read(line.box, picture, later, lost, is_fine=True)
        self._earlier.append(picture)

    def _look_between(self, before: Picture, after: Picture) -> None:
        """For a brief word: one that holds still between two samples, and is in neither."""
        if len(self._between) < 2:
            return
        first, second = self._between
        brief = _around(_changed(first, before, EDGE), 7) & _around(_changed(first, after, EDGE), 7)
        if not _has_strokes(first, brief & ~_around(_changed(first, second), 5), _BRIEF_WORD):
            return
        for box in self._ocr.find(first.rgb, _COARSE_AREA):
            if _is_prominent(box, first):
                template = Template(box, first)
                is_brief = all(template.likeness(box, each) < _ALIKE for each in (before, after))
                if is_brief and template.likeness(box, second) > _ALIKE:
                    text = read_line(self._ocr, first.cut(box), second.cut(box), height=LOW)
                    self._sightings.append(Sighting(text, box, first.side, False, [first.time_s]))

    def _needs_fine_search(self, picture: Picture, later: Picture) -> bool:
        last = self._searched_finely
        if picture is later and not last:
            return True
        if last and picture is not later and picture.time_s - last.time_s < _FINE_EVERY_S:
            return False
        stays = ~_changed(picture, later)
        new = stays & _changed(picture, last) if last else stays
        return _has_strokes(picture, self._unsettled(new, picture), _SMALL_PRINT)

    def _needs_coarse_search(self, picture: Picture, later: Picture, lost: list[_Line]) -> bool:
        """At once for what may be a line that changed or holds still, and less often for the rest."""
        if not self._searched or any(line.sighting.is_legible for line in lost):
            return True
        new, waited_s = _changed(picture, self._searched), picture.time_s - self._searched.time_s
        if waited_s >= _COARSE_EVERY_S:
            return bool(cv2.blur(new, (24, 5)).max() > 64)
        if waited_s < _MOVING_EVERY_S:
            new &= ~_changed(picture, self._between[0] if self._between else later)
        return _has_strokes(picture, self._unsettled(new, picture), _ANY_TEXT)

    def _unsettled(self, mask: Pixels, picture: Picture) -> Pixels:
        """Clears the lines that are settled from a mask."""
        for line in self._lines:
            if line.is_settled:
                corners = line.box.corners * FINE_AREA**0.5 / picture.side
                cv2.fillConvexPoly(mask, corners.round().astype(np.int32), 0)
        return mask

    def _follow(self, picture: Picture) -> list[_Line]:
        """Keeps the lines that are still there, and gives the others."""
        before, self._lines = self._lines, []
        return [line for line in before if not self._found_again(line, line.box, picture)]

    def _found_again(self, line: _Line, near: Box, picture: Picture) -> bool:
        if box := line.template.follow(near, picture):
            line.box = box
            line.sighting.times_s.append(picture.time_s)
            self._lines.append(line)
        return bool(box)

    def _search(self, picture: Picture, later: Picture, lost: list[_Line], area: int) -> bool:
        """Reads the new lines, the thickest first. False if some were left for later."""
        is_fine, count = area >= FINE_AREA, 0
        is_still = cv2.countNonZero(_changed(picture, later)) < 0.02 * FINE_AREA
        boxes = _with_columns_joined(self._ocr.find(picture.rgb, area))
        for box in sorted(boxes, key=lambda box: -box.thickness):
            known = [line.box for line in self._lines if line.is_settled or not is_fine]
            if _is_covered(box, known) or self._has_moved_to(box, picture, lost):
                continue
            if count >= _MOST_NEW_LINES and not is_still:
                return False
            count += self._read(box, picture, later, lost, is_fine=is_fine)
        return True

    def _read(self, box: Box, picture: Picture, later: Picture, lost: list[_Line], *, is_fine: bool) -> bool:
        """Unless the line is too small and too fleeting for a viewer."""
        is_large = box.thickness >= _LARGE * picture.side
        is_small_print = box.thickness >= 9 and max(box.size) > 1.5 * box.thickness and box.score > 0.8
        if not (is_large or (is_fine and (is_small_print or picture is later))):
            return False
        template = Template(box, picture)
        followed = template.follow(box, later)
        stays = bool(followed) or template.likeness(box, later) > _ALIKE
        holds = is_large and any(template.likeness(box, each) > _ALIKE for each in self._between[:1])
        if not (stays or holds or _is_prominent(box, picture)):
            return False
        cuts = [picture.cut(box), *([later.cut(followed)] if followed else [])]
        cuts.sort(key=np.std)  # A line that fades in is plainer in the later picture.
        height = FULL if is_large and stays else LOW
        text = read_line(self._ocr, cuts[-1], cuts[0] if stays else None, height=height)
        sighting = Sighting(text, box, picture.side, stays, [picture.time_s])
        if not is_fine and any(map(str.isdigit, text.text)):
            template = Template(box := _tightened(box, len(text.text)), picture)
        self._keep(_Line(box, template, sighting, is_settled=is_fine or text.is_sure), lost)
        return True

    def _keep(self, new: _Line, lost: list[_Line]) -> None:
        """Follows a new line from now on, and back through the pictures in which it was not looked for."""
        text = new.sighting.text
        if any(map(str.isdigit, text.text)):
            new.template.strictness = Strictness.DIGITS
        elif any(line.sighting.text.text == text.text for line in lost):
            new.template.strictness = Strictness.LENIENT
        if all(line.box.share_in(new.box) < 0.5 for line in lost):
            for earlier in takewhile(partial(new.template.is_at, new.box), reversed(self._earlier)):
                new.sighting.times_s.insert(0, earlier.time_s)
        self._sightings.append(new.sighting)
        self._lines = [
            line
            for line in self._lines
            if line.box.share_in(new.box) < 0.7 or (line.is_settled and not text.is_sure)
        ]
        self._lines.append(new)

    def _has_moved_to(self, box: Box, picture: Picture, lost: list[_Line]) -> bool:
        for line in lost:
            stretch = np.divide(box.size, line.box.size)
            if 0.75 < stretch[0] / stretch[1] < 1.33 and line.box.share_in(box) < 0.9:
                shape = (line.box.corners - line.box.corners.mean(0)) * float(stretch[0])
                if self._found_again(line, Box(shape + box.corners.mean(0), box.score), picture):
                    lost.remove(line)
                    return True
        return False


def _tightened(box: Box, characters: int) -> Box:
    """The coarse picture gives small print a loose box, in which a changed digit would be too slight."""
    length, thickness = box.size
    share = np.clip(2.8 * length / characters / thickness, 0.6, 1)
    return box if box.is_upright else Box(grown(box.corners, np.array([0, (share - 1) / 2])), box.score)


def _is_prominent(box: Box, picture: Picture) -> bool:
    """Enough to be read though it moves or does not stay."""
    least, most = (_LARGE, 1) if box.score > 0.9 else (0.06, 0.3)
    return least <= box.thickness / picture.side < most and box.score > 0.8


def _changed(first: Picture, second: Picture, levels: int = _NOISE) -> Pixels:
    """255 where two pictures differ by more than compression does."""
    return np.asarray(
        cv2.threshold(cv2.absdiff(first.small, second.small), levels, 255, cv2.THRESH_BINARY)[1]
    )


def _has_strokes(picture: Picture, where: Pixels, density: float) -> bool:
    """Whether upright edges stand as close together as in writing."""
    return bool(cv2.blur(picture.edges & where, (24, 5)).max() > 255 * density)


def _around(mask: Pixels, side: int) -> Pixels:
    return np.asarray(cv2.dilate(mask, np.ones((side, side), np.uint8)))


def _is_covered(box: Box, known: list[Box]) -> bool:
    """Whether known lines take up the middle of a box, for all its length but a letter's."""
    middle = Box(grown(box.corners, np.divide(-0.3 * box.thickness, box.size)), 0)
    covered = sum(middle.share_in(other) for other in known if other.thickness < 2 * box.thickness)
    return covered > max(0.7, 1 - 0.5 * box.thickness / max(box.size))


def _with_columns_joined(boxes: list[Box]) -> list[Box]:
    """The detector often breaks vertical text, whose characters stand apart."""
    joined: list[Box] = []
    for box in sorted(boxes, key=lambda box: box.corners[0, 1]):
        for index, above in enumerate(joined):
            (left, right), (bottom_left, bottom_right) = box.corners[:2], above.corners[[3, 2]]
            width = above.size[0]
            is_in_line = max(abs(left[0] - bottom_left[0]), abs(right[0] - bottom_right[0])) < 0.3 * width
            is_narrow = all(each.size[1] > 0.8 * each.size[0] for each in (box, above))
            if is_in_line and is_narrow and left[1] - bottom_left[1] < 0.7 * width:
                x, y, across, down = cv2.boundingRect(np.vstack([above.corners, box.corners]))
                corners = [[x, y], [x + across, y], [x + across, y + down], [x, y + down]]
                joined[index] = Box(np.array(corners, np.float32), above.score)
                break
        else:
            joined.append(box)
    return joined
