"""How an ad spends its time."""

from collections.abc import Sequence
from typing import NamedTuple

from adsray.core.results import Analysis, Scene
from adsray.labels.tags import tag_key

PRESENT_FROM = 0.5
_END_CARDS = {"endcard", "推广页"}
"""As `tag_key` spells them. The second is the Tencent challenge's."""


class Pacing(NamedTuple):
    first_cut_s: float | None
    """None for an ad of one shot."""
    mean_shot_s: float
    end_card_s: float | None
    """When the last end card starts. None if the ad has none, or the model no such tag."""
    seconds_by_tag: dict[str, float]
    """The tags that are present in some scene, longest first."""


def present_tags(scene: Scene) -> list[str]:
    """The tags that a scene more likely has than not, surest first."""
    return [tag.name for tag in sorted(scene.tags, key=lambda tag: -tag.score) if tag.score >= PRESENT_FROM]


def pacing_of(analysis: Analysis) -> Pacing:
    shots = analysis.shots
    return Pacing(
        first_cut_s=shots[1].start_s if len(shots) > 1 else None,
        mean_shot_s=round(analysis.duration_s / max(len(shots), 1), 3),
        end_card_s=_end_card_s(analysis.scenes),
        seconds_by_tag=_seconds_by_tag(analysis.scenes),
    )


def _end_card_s(scenes: Sequence[Scene]) -> float | None:
    """An end card may take several scenes, and a last joke may follow it."""
    start_s = None
    for scene in reversed(scenes):
        if _END_CARDS.intersection(map(tag_key, present_tags(scene))):
            start_s = scene.start_s
        elif start_s is not None:
            break
    return start_s


def _seconds_by_tag(scenes: Sequence[Scene]) -> dict[str, float]:
    seconds: dict[str, float] = {}
    for scene in scenes:
        for tag in present_tags(scene):
            seconds[tag] = round(seconds.get(tag, 0) + scene.span.duration_s, 3)
    return dict(sorted(seconds.items(), key=lambda pair: -pair[1]))
