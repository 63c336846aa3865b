"""Speech as subtitles, and scenes as chapters or as an editor's timeline: a clip a scene."""

import html
import math
import posixpath
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import opentimelineio as otio
from opentimelineio.opentime import RationalTime, TimeRange, from_timecode, to_timecode
from rich.cells import cell_len

from adsray.core import storage
from adsray.core.errors import AdsrayError
from adsray.core.results import Analysis, Scene, Word
from adsray.core.transcript import join_words
from adsray.export.text import one_line

_DROP_FRAME_RATES = (30000 / 1001, 60000 / 1001)
_TIMECODE_RATES = (24, 25, 30, 48, 50, 60, 24000 / 1001, 48000 / 1001, *_DROP_FRAME_RATES)
_EDL_CHANNELS = ("V", "B", "AA/V")
"""The picture with no channel of sound, with one, and with two."""
_LINE_CELLS = 42
_SHORTEST_CUE_S = 1.0
_INERT = str.maketrans("<>{}\\", "\u2039\u203a()\u29f5")
"""SubRip has no escapes, and players read these as markup."""


class FramedScene(NamedTuple):
    number: int
    scene: Scene
    frames: range
    """Counted from 0."""


def to_vtt(analysis: Analysis) -> str:
    cues = [
        f"{number}\n{_clock(scene.start_s)} --> {_clock(scene.end_s)}\n"
        f"{html.escape(_title(number, scene), quote=False)}\n"
        for number, scene in enumerate(analysis.scenes, 1)
    ]
    return "\n".join(["WEBVTT\n", *cues])


def to_srt(analysis: Analysis) -> str:
    """A sentence a cue, or several cues for one that needs more than two lines."""
    if analysis.speech is None:
        raise AdsrayError(f"{analysis.video} has no subtitles, since its speech was not extracted")
    cues = [
        lines[at : at + 2]
        for lines in (_lines(sentence.words) for sentence in analysis.speech)
        for at in range(0, len(lines), 2)
    ]
    starts_s = [*(cue[0][0].start_s for cue in cues), analysis.duration_s]
    blocks = []
    for number, cue in enumerate(cues, 1):
        start_s = starts_s[number - 1]
        end_s = min(max(cue[-1][-1].end_s, start_s + _SHORTEST_CUE_S), starts_s[number])
        times = f"{_clock(start_s)} --> {_clock(end_s)}".replace(".", ",")
        blocks.append("\n".join([str(number), times, *map(_subtitle, cue), "\n"]))
    return "".join(blocks)


def _lines(words: Sequence[Word]) -> list[Sequence[Word]]:
    """Halved until each fits, so that no line is left with one word."""
    if len(words) == 1 or cell_len(_subtitle(words)) <= _LINE_CELLS:
        return [words]
    cut = min(
        range(1, len(words)), key=lambda at: abs(len(_subtitle(words[:at])) - len(_subtitle(words[at:])))
    )
    return [*_lines(words[:cut]), *_lines(words[cut:])]


def _subtitle(words: Sequence[Word]) -> str:
    return join_words(one_line(word.text) for word in words).translate(_INERT)


def to_otio(analysis: Analysis) -> str:
    fps = rate_of(analysis)
    first = _first_frame(analysis, fps)

    def time_range(frames: range) -> TimeRange:
        return TimeRange(RationalTime(first + frames.start, fps), RationalTime(len(frames), fps))

    def track(name: str, kind: str) -> otio.schema.Track:
        clips = [
            otio.schema.Clip(
                _title(number, scene),
                otio.schema.ExternalReference(_url(analysis), available_range=whole),
                source_range=time_range(frames),
                metadata={"adsray": scene.model_dump()},
            )
            for number, scene, frames in framed_scenes(analysis, fps)
        ]
        return otio.schema.Track(name, clips, kind=kind)

    whole = time_range(range(max(round(analysis.duration_s * fps), 1)))
    tracks = [track("Scenes", otio.schema.TrackKind.Video)]
    if analysis.sound_channels:
        tracks.append(track("Sound", otio.schema.TrackKind.Audio))
    timeline = otio.schema.Timeline(analysis.video, tracks, global_start_time=whole.start_time)
    return timeline.to_json_string() + "\n"


def to_edl(analysis: Analysis) -> str:
    """CMX 3600. OpenTimelineIO's writer gives neither sound nor non-drop timecode at 29.97 fps."""
    fps = timecode_rate(rate_of(analysis))
    first, drops = _first_frame(analysis, fps), _drops_frames(analysis)
    channels = _EDL_CHANNELS[min(analysis.sound_channels or 0, 2)]
    lines = [f"TITLE: {analysis.video}", f"FCM: {'DROP' if drops else 'NON-DROP'} FRAME", ""]
    for event, (number, scene, frames) in enumerate(framed_scenes(analysis, fps), 1):
        ends = " ".join(
            to_timecode(RationalTime(first + frame, fps), fps, drops) for frame in (frames.start, frames.stop)
        )
        lines += [
            f"{event:03}  AX       {channels:5} C        {ends} {ends}",
            # Editors find the footage by the clip's name, so that is the file's, and tags are comments.
            f"* FROM CLIP NAME:  {posixpath.basename(analysis.video)}",
            f"* FROM CLIP: {_url(analysis)}",
            f"* SCENE {number} AT {fps:.5g} FPS" + ("" if scene.part == "ad" else f", {scene.part.upper()}"),
            *([f"* TAGS: {', '.join(scene.present_tags)}"] if scene.present_tags else []),
            *(f"* CAPTION: {text}" for text in scene.captions),
            *(f"* SPEECH: {text}" for text in scene.speech or ()),
        ]
    return "".join(f"{one_line(line)}\n" for line in lines)


def rate_of(analysis: Analysis) -> float:
    if analysis.fps is None:
        raise AdsrayError(f"the result for {analysis.video} has no frame rate. Analyze it again")
    return analysis.fps


def framed_scenes(analysis: Analysis, fps: float) -> Iterator[FramedScene]:
    """Each end goes to its own nearest frame, so no error adds up. A scene left with none is dropped."""
    for number, scene in enumerate(analysis.scenes, 1):
        start, end = (round(time_s * fps) for time_s in scene.span)
        if frames := range(start, max(end, 1) if scene.end_s == analysis.duration_s else end):
            yield FramedScene(number, scene, frames)


def timecode_rate(fps: float) -> float:
    """Timecode knows few rates. Any other takes the one whose frames best line up with its own."""

    def misfit(rate: float) -> tuple[float, float]:
        ratio = max(rate / fps, fps / rate)
        return round(abs(math.log(ratio / round(ratio))), 4), ratio

    return min(_TIMECODE_RATES, key=misfit)


def _drops_frames(analysis: Analysis) -> bool:
    """As the file's timecode does. Without one, wherever the rate allows it."""
    return timecode_rate(rate_of(analysis)) in _DROP_FRAME_RATES and ";" in (analysis.timecode or ";")


def _first_frame(analysis: Analysis, fps: float) -> int:
    """Frames at `fps` from midnight to the file's timecode, whose last number counts the file's own."""
    if not (stated := re.fullmatch(r"(\d\d)\D(\d\d)\D(\d\d)\D(\d+)", analysis.timecode or "")):
        return 0
    *clock, frames = stated.groups()
    own_fps = rate_of(analysis)
    second = from_timecode(
        ":".join(clock) + (";00" if _drops_frames(analysis) else ":00"), timecode_rate(own_fps)
    )
    return round(second.value_rescaled_to(fps) + int(frames) * fps / own_fps)


def _title(number: int, scene: Scene) -> str:
    untagged = f"Scene {number}" if scene.part == "ad" else scene.part.capitalize()
    return one_line(", ".join(scene.present_tags)).strip() or untagged


def _clock(time_s: float) -> str:
    minutes, milliseconds = divmod(round(time_s * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"


def _url(analysis: Analysis) -> str:
    if analysis.source is None:
        return quote(analysis.video)
    if "://" in analysis.source:
        return quote(analysis.source, safe=":/")
    return Path(storage.absolute(analysis.source)).as_uri()
