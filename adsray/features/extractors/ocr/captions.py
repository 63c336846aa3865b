"""Joins what was read in single pictures into timed captions, and tells text from texture."""

import math
import re
import unicodedata
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import accumulate

from adsray.core.results import Caption
from adsray.core.time import CLIP_S, Span, clip_count, clip_middle_s
from adsray.features.extractors.ocr.lines import SURE, Text
from adsray.features.extractors.ocr.models import Box

_ONE_MISS_S = 1.0
_NEAR_S = 2.5


@dataclass
class Sighting:
    """One reading of a line, and the times at which the same letters were on screen."""

    text: Text
    box: Box
    picture_side: float
    stays: bool
    times_s: list[float]

    @property
    def is_legible(self) -> bool:
        """Round and straight things are readily taken for a lone O, 0 or 一, and stars for 女女女女."""
        text = self.text.text
        is_pattern = re.search(r"(\D)\1{3}", text) and not self.text.is_sure
        if is_pattern or re.fullmatch(r"\W*[a-zA-Z]\W*", text):
            return False
        letters = sum(map(str.isalnum, text))
        least = {0: 2, 1: 0.99, 2: SURE, 3: 0.9}.get(letters, 0.85 if self.stays else 0.9)
        return self.text.is_whole and self.text.confidence >= least and (letters > 1 or self.stays)

    @property
    def is_plainly_text(self) -> bool:
        """Lamps and railings can look like a line too, but have few strokes."""
        is_line = max(self.box.size) > 2.2 * self.box.thickness and self.text.strokes > 7
        is_large = self.box.thickness > max(0.04 * self.picture_side, 16)
        return is_line and is_large and self.box.score > (0.88 if self.stays else 0.93)


class _Showing:
    """Sightings of one line."""

    def __init__(self, first: Sighting) -> None:
        self.best, self.boxes, self.letters = first, [first.box], _letters(first.text.text)
        self.times_s, self.first_s, self.last_s = set(first.times_s), first.times_s[0], first.times_s[-1]

    def gap_s(self, other: "_Showing") -> float:
        return max(self.first_s - other.last_s, other.first_s - self.last_s)

    def meets(self, other: "_Showing") -> bool:
        return any(box.share_in(each) > 0.3 for box in self.boxes for each in other.boxes)

    def take(self, other: "_Showing") -> None:
        self.times_s |= other.times_s
        self.first_s, self.last_s = min(self.times_s), max(self.times_s)
        self.boxes += other.boxes


def join_sightings(sightings: list[Sighting], duration_s: float) -> tuple[list[Caption], list[Span]]:
    """The captions, and the spans in which there is text that could not be read."""

    def span(times_s: set[float]) -> Span:
        """A sample stands for its clip, and a picture between two for half as long."""
        first_s, last_s = min(times_s), max(times_s)
        before_s, after_s = (CLIP_S / (2 if time_s % CLIP_S else 4) for time_s in (first_s, last_s))
        is_last = last_s >= clip_middle_s(clip_count(duration_s) - 1)
        return Span(first_s - before_s, duration_s if is_last else last_s + after_s)

    sightings = _with_accents_doubted(sightings)
    showings = _without_pieces(_same_text_joined([each for each in sightings if each.is_legible]))
    showings.sort(key=lambda showing: (showing.first_s, *showing.best.box.corners[0, ::-1].tolist()))
    captions = [Caption(**span(each.times_s)._asdict(), text=each.best.text.text) for each in showings]
    unread: list[Span] = []
    for each in sorted(sightings, key=lambda each: each.times_s[0]):
        line = _Showing(each)
        if (
            each.is_plainly_text
            and not each.is_legible
            and not any(_reads(other, line) for other in showings)
        ):
            start_s, end_s = span(line.times_s)
            if unread and start_s <= unread[-1].end_s:
                start_s, end_s = unread[-1].start_s, max(end_s, unread.pop().end_s)
            unread.append(Span(start_s, end_s))
    # What is only ever glimpsed is a sign or a logo in the scene, not text for the viewer.
    return captions, unread if any(each.duration_s >= min(1, duration_s) for each in unread) else []


def _with_accents_doubted(sightings: list[Sighting]) -> list[Sighting]:
    """In a language whose vowels are often lost, the others get the wrong accents."""
    accented = [
        each.text.lost_vowels for each in sightings if _is_accented(each) and each.text.confidence > 0.85
    ]
    if sum(accented) <= min(len(accented) / 4, 3):
        return sightings
    return [replace(s, text=s.text._replace(is_whole=False)) if _is_accented(s) else s for s in sightings]


def _is_accented(sighting: Sighting) -> bool:
    return sighting.text.lost_vowels or bool(re.search("[À-ÖØ-öø-ɏ]", sighting.text.text))


def _reads(caption: _Showing, line: _Showing) -> bool:
    """Whether a line that was illegible is this caption, read better in another picture."""
    if line.gap_s(caption) > CLIP_S or not line.meets(caption):
        return False
    return line.gap_s(caption) <= 0 or _shared(line.letters, caption.letters) > 0.5 * len(line.letters)


def _same_text_joined(sightings: list[Sighting]) -> list[_Showing]:
    showings: list[_Showing] = []
    latest: dict[str, _Showing] = {}
    for sighting in sorted(sightings, key=lambda each: each.times_s[0]):
        new = _Showing(sighting)
        if (same := latest.get(new.letters)) and same.gap_s(new) <= _ONE_MISS_S:
            same.take(new)
            same.best = max(same.best, sighting, key=_merit)
        else:
            showings.append(new)
            latest[new.letters] = new
    return showings


def _merit(sighting: Sighting) -> float:
    return sighting.text.confidence + 0.01 * len(sighting.times_s)


def _without_pieces(showings: list[_Showing]) -> list[_Showing]:
    """Without the pieces and misreadings of a neighbour, which takes their time if it adjoins."""
    kept = sorted(
        showings, key=lambda each: each.best.text.least_chance + 0.1 * min(len(each.times_s), 3), reverse=True
    )
    for is_part in (_is_misreading, _is_piece, _is_piece):
        parts, kept = kept, []
        for part in parts:
            near = [each for each in kept if each.gap_s(part) <= _NEAR_S]
            near.sort(key=lambda each: (not part.meets(each), part.gap_s(each)))
            whole = next((each for each in near if is_part(part, each)), None)
            if whole is None:
                kept.append(part)
            elif whole.gap_s(part) <= _ONE_MISS_S and (part.meets(whole) or part.letters == whole.letters):
                whole.take(part)
        kept.sort(key=lambda each: -len(each.letters))
    return kept


def _is_misreading(part: _Showing, whole: _Showing) -> bool:
    """Two lines that were both read beyond doubt are two lines, however alike."""
    if part.letters == whole.letters or len(part.letters) > len(whole.letters) + 1:
        return False
    if part.best.stays and not (part.meets(whole) and _digits(part) == _digits(whole)):
        return False
    shared, is_brief = _shared(part.letters, whole.letters), len(part.times_s) == 1
    if part.best.text.least_chance < (0.9 if is_brief else 0.7):
        return shared >= 0.7 * len(part.letters)
    is_one_off = shared >= max(len(whole.letters) - 1, len(part.letters) - 1, 6)
    return is_brief and len(whole.times_s) > 1 and is_one_off and _digits(part) == _digits(whole)


def _digits(showing: _Showing) -> list[str]:
    return re.findall(r"\d", showing.letters)


def _is_piece(part: _Showing, whole: _Showing) -> bool:
    if part.letters == whole.letters:
        return whole.gap_s(part) <= _ONE_MISS_S
    before, after = (r"(?<!\d)" * part.letters[0].isdigit(), r"(?!\d)" * part.letters[-1].isdigit())
    if not re.search(before + re.escape(part.letters) + after, whole.letters):
        is_doubtful = part.best.text.least_chance < 0.8 and len(whole.letters) > len(part.letters) + 2
        is_within = is_doubtful and _shared(part.letters, whole.letters) >= 0.8 * len(part.letters)
        return is_within and part.meets(whole) and set(_digits(part)) <= set(_digits(whole))
    if _is_another_word(part.best, whole.best):
        return False
    outlasts = len(part.times_s) > max(len(whole.times_s), 6)
    # A brand's name may stay in a corner throughout, and begin a line elsewhere for a moment.
    meets = all(box.share_in(whole.best.box) > 0.3 for box in part.boxes) if outlasts else part.meets(whole)
    if meets and whole.gap_s(part) <= _ONE_MISS_S:
        return True
    # Elsewhere, whole words may be a logo or a headline, whose size and time matter.
    is_larger = part.best.box.thickness > 1.6 * whole.best.box.thickness
    adds_nothing = not (outlasts or is_larger) and part.first_s >= whole.first_s - _ONE_MISS_S
    if _are_words_of(part, whole):
        return adds_nothing or not (part.best.stays or is_larger)
    return adds_nothing or len(part.letters) <= 3 or not part.best.stays


def _are_words_of(part: _Showing, whole: _Showing) -> bool:
    ends = {0, *accumulate(len(_letters(word)) for word in re.split(r"[\s./@#'-]", whole.best.text.text))}
    return any(whole.letters.startswith(part.letters, at) and at + len(part.letters) in ends for at in ends)


def _is_another_word(part: Sighting, whole: Sighting) -> bool:
    """Words shown one at a time share their middle, and "IN" is then no piece of "WIN"."""
    if " " in whole.text.text or part.text.confidence < SURE or not part.text.text.isascii():
        return False
    shift = math.dist(part.box.corners.mean(0), whole.box.corners.mean(0))
    return shift < 0.12 * whole.box.thickness and part.box.size[0] < 0.9 * whole.box.size[0]


def _shared(first: str, second: str) -> int:
    blocks = SequenceMatcher(None, first, second, autojunk=False).get_matching_blocks()
    return sum(block.size for block in blocks)


def _letters(text: str) -> str:
    """Without case, accents, spaces and punctuation, but for that inside a number."""
    bare = re.sub(r"(?<=\d)[.,](?=\d)", "p", unicodedata.normalize("NFKD", text).casefold())
    return "".join(filter(str.isalnum, bare))
