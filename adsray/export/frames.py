"""Scenes in frames, for the tools that count them."""

from collections.abc import Iterator
from typing import NamedTuple

from adsray.core.errors import AdsrayError
from adsray.core.results import Analysis, Scene


class FramedScene(NamedTuple):
    number: int
    scene: Scene
    frames: range
    """Counted from 0."""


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
