"""Tables that say how interesting ads, or spans of them, are."""

import math
import re
import unicodedata

from adsray.core.errors import AdsrayError
from adsray.core.storage import Address
from adsray.core.time import Span
from adsray.labels.files import at, read_file
from adsray.labels.sheets import Cell
from adsray.labels.table import VIDEO, Column, Table, read_table
from adsray.labels.times import DURATION, END, FPS, START, spans_of
from adsray.labels.types import Rating

SCORE = Column(
    "score",
    "scores rating ratings interest interesting interestingness interestscore 评分 分数",
    "label target value stars ctr clickrate watchtime views",
)

_ANSWERS = dict.fromkeys(("yes", "y", "true", "是"), 1.0) | dict.fromkeys(("no", "n", "false", "否"), 0.0)
_NUMBERS = {
    mark: re.compile(rf"[-+]?(\d*|[1-9]\d{{0,2}}([{group} '\u2019]\d{{3}})+)([{mark}]\d*)?(e[-+]?\d+)?")
    for mark, group in (".,", ",.")
}


def read_ratings(address: Address) -> dict[str, list[Rating]]:
    """Each video's ratings: that of the whole ad first, then those of its spans in order."""
    content = read_file(address)
    videos: dict[str, dict[Span | None, float]] = {}
    with at(address):
        table = read_table(content, (VIDEO, SCORE), (START, END, DURATION, FPS))
        mark = _decimal_mark(table)
        in_words = any(_plain(row.get(SCORE)) in _ANSWERS for row in table.rows)
        for row, video, span in spans_of(table):
            with at(row.place):
                score = _score(row.need(SCORE), mark)
                if in_words and score not in (0, 1):
                    raise AdsrayError("the scores mix numbers with yes and no")
                if videos.setdefault(video, {}).setdefault(span, score) != score:
                    what = f"{span.start_s:g} to {span.end_s:g} s of {video}" if span else f"all of {video}"
                    raise AdsrayError(
                        f"an earlier row gives another score to {what}. Keep one, or their mean"
                    )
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


def _decimal_mark(table: Table) -> str | None:
    """The mark that the plain cases among the scores agree on, which settles 1,234 and 1.234."""
    texts = [cell for row in table.rows if isinstance(cell := row.get(SCORE), str)]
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
