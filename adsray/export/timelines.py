"""Scenes as an editor's timeline, through OpenTimelineIO: a clip a scene, cut from the whole video."""

import math
import posixpath
from pathlib import Path
from urllib.parse import quote

import opentimelineio as otio
from opentimelineio.opentime import RationalTime, TimeRange

from adsray.analysis.pacing import present_tags
from adsray.core import storage
from adsray.core.results import Analysis
from adsray.export.chapters import scene_title
from adsray.export.frames import FramedScene, framed_scenes, rate_of
from adsray.export.text import one_line

_DROP_FRAME_RATES = (30000 / 1001, 60000 / 1001)
_TIMECODE_RATES = (24, 25, 30, 48, 50, 60, 24000 / 1001, 48000 / 1001, *_DROP_FRAME_RATES)


def to_otio(analysis: Analysis) -> str:
    fps = rate_of(analysis)
    clips = []
    for framed in framed_scenes(analysis, fps):
        clip = _clip(analysis, framed, fps, name=scene_title(framed.number, framed.scene))
        captions = analysis.captions_in(framed.scene)
        clip.metadata["adsray"] = framed.scene.model_dump() | {"captions": captions}
        clips.append(clip)
    return otio.adapters.write_to_string(_timeline(analysis.video, clips, fps), "otio_json") + "\n"


def to_edl(analysis: Analysis) -> str:
    """Editors find an event's footage by its clip's name, so that is the file's, and tags are comments."""
    fps = timecode_rate(rate_of(analysis))
    name = one_line(analysis.video)
    clips = []
    for framed in framed_scenes(analysis, fps):
        clip = _clip(analysis, framed, fps, name=posixpath.basename(name))
        clip.metadata["cmx_3600"] = {"reel": "AX", "comments": _comments(analysis, framed, fps)}
        clips.append(clip)
    edl = otio.adapters.write_to_string(_timeline(name, clips, fps), "cmx_3600", rate=fps)
    # The adapter leaves this line out, and editors would then count drop-frame timecode wrongly.
    return edl.replace("\n", f"\nFCM: {'DROP' if fps in _DROP_FRAME_RATES else 'NON-DROP'} FRAME\n", 1)


def timecode_rate(fps: float) -> float:
    """Timecode knows few rates. Any other takes the one whose frames best line up with its own."""

    def misfit(rate: float) -> tuple[float, float]:
        ratio = max(rate / fps, fps / rate)
        return round(abs(math.log(ratio / round(ratio))), 4), ratio

    return min(_TIMECODE_RATES, key=misfit)


def _comments(analysis: Analysis, framed: FramedScene, fps: float) -> list[str]:
    comments = [f"SCENE {framed.number} AT {fps:.5g} FPS"]
    if tags := present_tags(framed.scene):
        comments.append(f"TAGS: {', '.join(tags)}")
    comments += [f"CAPTION: {text}" for text in analysis.captions_in(framed.scene)]
    return [one_line(comment) for comment in comments]


def _clip(analysis: Analysis, framed: FramedScene, fps: float, *, name: str) -> otio.schema.Clip:
    whole = range(max(round(analysis.duration_s * fps), 1))
    media = otio.schema.ExternalReference(_url(analysis), available_range=_time_range(whole, fps))
    return otio.schema.Clip(name, media, source_range=_time_range(framed.frames, fps))


def _timeline(name: str, clips: list[otio.schema.Clip], fps: float) -> otio.schema.Timeline:
    track = otio.schema.Track("Scenes", clips)
    return otio.schema.Timeline(name, [track], global_start_time=RationalTime(0, fps))


def _time_range(frames: range, fps: float) -> TimeRange:
    return TimeRange(RationalTime(frames.start, fps), RationalTime(len(frames), fps))


def _url(analysis: Analysis) -> str:
    if analysis.source is None:
        return quote(analysis.video)
    if "://" in analysis.source:
        return quote(analysis.source, safe=":/")
    return Path(storage.absolute(analysis.source)).as_uri()
