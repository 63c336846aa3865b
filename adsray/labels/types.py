"""What label files say."""

from typing import NamedTuple, Self

from adsray.core.results import Scene
from adsray.core.time import Span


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
