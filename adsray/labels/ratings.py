"""Tables that say how interesting ads, or spans of them, are."""

import math
import re
import unicodedata
from collections.abc import Sequence

from adsray.core.errors import AdsrayError
from adsray.core.storage import Address
from adsray.core.time import Span
from adsray.labels import mediaeval
from adsray.labels.files import at, is_json, reading
from adsray.labels.scenes import TAGS
from adsray.labels.table import VIDEO, Cell, Column, Table, has_columns, read_table
from adsray.labels.times import DURATION, END, FPS, START, spans_of
from adsray.labels.types import MAX_OVERLAP_S, Frames, Rating
from adsray.media.timeline import Timeline

SCORE = Column(
    "score",
    "scores rating ratings interest interesting interestingness interestscore 评分 分数",
    "label target stars ctr views",
)

_ANSWERS = dict.fromkeys(("yes", "y", "true", "是"), 1.0) | dict.fromkeys(("no", "n", "false", "否"), 0.0)
_NUMBERS = {
    mark: re.compile(rf"[-+]?(\d*|[1-9]\d{{0,2}}([{group} '\u2019]\d{{3}})+)([{mark}]\d*)?(e[-+]?\d+)?")
    for mark, group in (".,", ",.")
}


def read_ratings(address: Address) -> dict[str, list[Rating]]:
    """Each video's ratings: that of the whole ad first, then those of its spans in order."""
    if mediaeval.holds_labels(address):
        return {  # The paper trains on the yes and no, not on the score.
            video: [Rating(mediaeval.frames_of(name), float(yes)) for name, (yes, _) in items.items()]
            for video, items in mediaeval.read_labels(address).items()
        }
    return read_scores(address, SCORE)


def holds_ratings(address: Address) -> bool:
    """Whether a file of labels rates interestingness, and has no tags that would make it one of scenes."""
    with reading(address) as content:
        if is_json(content):
            return False
        if has_columns(content, (VIDEO, SCORE)) and not has_columns(content, (VIDEO, START, TAGS)):
            return True
    return mediaeval.holds_labels(address)


def in_seconds(ratings: Sequence[Rating], timeline: Timeline) -> list[Rating]:
    """One video's ratings, each with a span that lies in that video."""
    return [Rating(_span_in(span, timeline), score) for span, score in ratings]


def _span_in(span: Span | Frames | None, timeline: Timeline) -> Span:
    end_s, times_s = timeline.duration_s, timeline.frame_times_s
    if isinstance(span, Frames):
        if span.first >= len(times_s) or span.last > len(times_s):  # One more suits those who count from 1.
            raise AdsrayError(f"{span.name} goes past the last frame, {len(times_s) - 1}")
        after = span.last + 1
        return Span(float(times_s[span.first]), float(times_s[after]) if after < len(times_s) else end_s)
    if span and (0 < span.start_s >= end_s or span.end_s > end_s + MAX_OVERLAP_S):
        raise AdsrayError(f"{span.start_s:g} to {span.end_s:g} s goes past the end at {end_s:g} s")
    return span or Span(0, end_s)


def read_scores(address: Address, column: Column) -> dict[str, list[Rating]]:
    """A table's ratings, with the scores of this column."""
    videos: dict[str, dict[Span | None, float]] = {}
    with reading(address) as content:
        table = read_table(content, (VIDEO, column), (START, END, DURATION, FPS))
        mark = _decimal_mark(table, column)
        in_words = any(_plain(row.get(column)) in _ANSWERS for row in table.rows)
        for row, video, span in spans_of(table):
            with at(row.place):
                score = _score(row.need(column), mark)
                if in_words and score not in (0, 1):
                    raise AdsrayError("the scores mix numbers with yes and no")
                if videos.setdefault(video, {}).setdefault(span, score) != score:
                    what = f"{span.start_s:g} to {span.end_s:g} s of {video}" if span else f"all of {video}"
                    raise AdsrayError(f"an earlier row gives another score to {what}. Keep their mean")
    return {
        video: [Rating(span, scores[span]) for span in sorted(scores, key=lambda span: span or ())]
        for video, scores in videos.items()
    }


def _plain(cell: Cell) -> str:
    return unicodedata.normalize("NFKC", str(cell)).casefold().replace("−", "-")


def _readings(cell: str) -> dict[str, float]:
    """A number's value under each decimal mark that it could be written with."""
    text = _plain(cell)
    digits = text.removesuffix("%").strip()
    if not re.match(r"[-+]?[.,]?\d", digits):
        return {}
    scale = 100 if text.endswith("%") else 1
    return {
        mark: float(re.sub(rf"[^-+e\d{mark}]", "", digits).replace(mark, ".")) / scale
        for mark, pattern in _NUMBERS.items()
        if pattern.fullmatch(digits)
    }


def _decimal_mark(table: Table, column: Column) -> str | None:
    """The mark that the plain cases among the scores agree on, which settles 1,234 and 1.234."""
    texts = [cell for row in table.rows if isinstance(cell := row.get(column), str)]
    marks = {mark for readings in map(_readings, texts) if len(readings) == 1 for mark in readings}
    # Semicolons are what spreadsheets write where the decimal mark is a comma.
    if not marks and table.separator != ";" and not any("," in text for text in texts):
        return "."
    return marks.pop() if len(marks) == 1 else None


def _score(cell: Cell, mark: str | None) -> float:
    if isinstance(cell, float):
        return cell
    if _plain(cell) in _ANSWERS:
        return _ANSWERS[_plain(cell)]
    readings = _readings(cell)
    values = {readings[mark]} if mark in readings else set(readings.values())
    if len(values) > 1:
        raise AdsrayError(
            f"{cell!r} could be {min(values):g} or {max(values):g}. "
            "Write it without a thousands mark, or with a fourth decimal"
        )
    if not values or not math.isfinite(score := values.pop()):
        raise AdsrayError(f"the score {cell!r} is neither a number nor yes or no")
    return score
