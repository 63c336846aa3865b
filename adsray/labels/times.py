"""Times and spans as tables write them: seconds, clock times, frames and timecodes."""

import re
import unicodedata
from collections.abc import Iterator

from adsray.core.errors import AdsrayError
from adsray.core.time import Span
from adsray.labels.files import at
from adsray.labels.table import VIDEO, Cell, Column, Row, Table

MAX_HOURS = 24

START = Column("start", "starts starttime begin begins from 开始 开始时间 起始时间 | in", timed=True)
END = Column("end", "ends endtime stop finish to until 结束 结束时间 | out", timed=True)
DURATION = Column("duration", "length 时长", timed=True)
FPS = Column("fps", "framerate framespersecond 帧率")

_NUMBER = r"\d+(?:\.\d*)?|\.\d+"
_PLAIN = re.compile(rf"[-+]?(?:{_NUMBER})(?:e[-+]?\d+)?")
_CLOCK = re.compile(r"(?:(\d+):(?=[0-5]?\d:))?(\d+):([0-5]?\d(?:\.\d+)?)")
_TIMECODE = re.compile(r"(\d+):([0-5]\d):([0-5]\d)([:;])(\d+)")
_WORDED = re.compile(
    rf"(?:({_NUMBER})h)?(?:({_NUMBER})(?:m|mins?|分))?(?:({_NUMBER})(?:s|secs?|seconds?|秒))?(?:({_NUMBER})ms)?"
)


def checked_span(start_s: float, end_s: float) -> Span:
    if start_s < 0:
        raise AdsrayError(f"starts before the video, at {start_s:g} s")
    if end_s <= start_s:
        raise AdsrayError(f"ends at {end_s:g} s, which is not after its start at {start_s:g} s")
    if end_s >= MAX_HOURS * 3600:
        raise AdsrayError(
            f"ends at {end_s:g} s, past the limit of {MAX_HOURS} hours. Are the times in another unit, "
            "or did a spreadsheet take minutes for hours?"
        )
    return Span(start_s, end_s)


def spans_of(table: Table) -> Iterator[tuple[Row, str, Span | None]]:
    """Each row with its video and its span, if it has times."""
    if table.has(START) and not (table.has(END) or table.has(DURATION)):
        raise AdsrayError("has a start column, but none named end or duration")
    video, previous = "", None
    for row in table.rows:
        with at(row.place):
            span = _span(row, table)
            # People name a video once and leave the cells below empty while its time goes on.
            goes_on = span and previous and span.start_s >= previous.end_s - previous.duration_s / 2
            if row.get(VIDEO) or not (goes_on or (span and span == previous)):
                video = str(row.need(VIDEO))
        previous = span
        yield row, video, span


def _span(row: Row, table: Table) -> Span | None:
    if row.get(START) == "" and row.get(END) == "":
        return None

    def seconds_in(column: Column) -> float:
        return seconds(row.need(column), unit=table.units[column.name], fps=row.get(FPS))

    start_s = seconds_in(START)
    end_s = seconds_in(END) if table.has(END) else round(start_s + seconds_in(DURATION), 6)
    return None if start_s == end_s == 0 else checked_span(start_s, end_s)  # A still picture has no length.


def seconds(cell: Cell, *, unit: str = "s", fps: Cell = "") -> float:
    """A time in seconds. `unit` is that of a bare number. A comma is always a decimal mark."""
    text = _tidy(cell)
    if _PLAIN.fullmatch(text):
        if unit != "s" and re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", cell if isinstance(cell, str) else ""):
            raise AdsrayError(f"{cell!r} {unit} may hold a thousands mark or a decimal mark. Write seconds")
        per_second = _rate(cell, fps) if unit == "frames" else {"ms": 1000, "s": 1, "min": 1 / 60}[unit]
        return float(text) / per_second
    if match := _TIMECODE.fullmatch(text):
        return _timecode_s(match, _rate(cell, fps))
    if text and (match := _CLOCK.fullmatch(text) or _WORDED.fullmatch(text)):
        parts = zip(match.groups("0"), (3600, 60, 1, 0.001), strict=False)
        return round(sum(float(count) * length_s for count, length_s in parts), 6)
    raise AdsrayError(f"{cell!r} is not a time. Write seconds (75.5) or minutes and seconds (1:15.5)")


def _tidy(cell: Cell) -> str:
    text = unicodedata.normalize("NFKC", str(cell)).casefold().replace(",", ".")
    return re.sub(r"(?<!\d) | (?!\d)", "", text) if len(text) < 50 else ""


def _rate(cell: Cell, fps: Cell) -> float:
    if rate := frames_per_second(fps):
        return rate
    raise AdsrayError(
        f"{cell!r} counts frames, but the row gives no frame rate. Add an fps column, or write seconds"
    )


def frames_per_second(cell: Cell) -> float | None:
    text = _tidy(cell).removesuffix("fps")
    if not (_PLAIN.fullmatch(text) and 1 <= float(text) <= 1000):
        return None
    rate = float(text)
    ntsc = round(rate) * 1000 / 1001  # What 23.976, 29.97 and 59.94 stand for.
    return ntsc if abs(rate - ntsc) < min(0.005, abs(rate - round(rate))) else rate


def _timecode_s(match: re.Match[str], rate: float) -> float:
    hours, minutes, whole_seconds, frame = map(int, match.group(1, 2, 3, 5))
    nominal = round(rate)
    if frame >= nominal:
        raise AdsrayError(f"{match[0]!r} names frame {frame} of a second that has {nominal}")
    minutes += 60 * hours
    frames = (60 * minutes + whole_seconds) * nominal + frame
    if match[4] == ";" and nominal in (30, 60) and rate != nominal:
        # Drop-frame timecode skips numbers at the start of nine minutes in ten.
        frames -= nominal // 15 * (minutes - minutes // 10)
    return frames / rate
