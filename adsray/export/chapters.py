"""Scenes as WebVTT chapters."""

import html

from adsray.analysis.pacing import present_tags
from adsray.core.results import Analysis, Scene
from adsray.export.text import one_line


def to_vtt(analysis: Analysis) -> str:
    cues = [
        f"{number}\n{_clock(scene.start_s)} --> {_clock(scene.end_s)}\n"
        f"{html.escape(scene_title(number, scene), quote=False)}\n"
        for number, scene in enumerate(analysis.scenes, 1)
    ]
    return "\n".join(["WEBVTT\n", *cues])


def scene_title(number: int, scene: Scene) -> str:
    return one_line(", ".join(present_tags(scene))).strip() or f"Scene {number}"


def _clock(time_s: float) -> str:
    minutes, milliseconds = divmod(round(time_s * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
