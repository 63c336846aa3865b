"""What label files say, and the limits that hold in every format."""

from typing import NamedTuple, Self

from adsray.core.errors import AdsrayError
from adsray.core.results import Scene
from adsray.core.time import Span

MAX_SCENES_PER_VIDEO = 2000
# People leave transitions out, and those take up to 1.5 s in Ads-1k. They seldom label a moment twice.
MAX_GAP_S = 2.0
MAX_OVERLAP_S = 1.0


class Tag(NamedTuple):
    name: str
    description: str = ""


class LabelledScene(NamedTuple):
    span: Span
    tags: tuple[str, ...]


class PredictedScene(NamedTuple):
    """A scene as the metrics see it. `scores` rank each of its tags across scenes and videos."""

    span: Span
    confidence: float
    scores: dict[str, float]

    @classmethod
    def of(cls, scene: Scene) -> Self:
        scores = {tag.name: tag.score * scene.confidence for tag in scene.tags}
        return cls(scene.span, scene.confidence, scores)


class Frames(NamedTuple):
    """A span as MediaEval names it. Frames count from 0, and the last is included."""

    first: int
    last: int
    name: str


class Rating(NamedTuple):
    """How interesting a span is, on any scale. Without a span it rates the whole ad."""

    span: Span | Frames | None
    score: float


def check_scene_count(count: int) -> None:
    if count > MAX_SCENES_PER_VIDEO:
        raise AdsrayError(f"has {count} scenes, and the limit for a video is {MAX_SCENES_PER_VIDEO}")
