"""What label files say."""

from typing import NamedTuple

from adsray.core.time import Span


class Tag(NamedTuple):
    name: str
    description: str = ""


class LabelledScene(NamedTuple):
    span: Span
    tags: tuple[str, ...]


class Rating(NamedTuple):
    """How interesting a span is, on any scale. Without a span it rates the whole ad."""

    span: Span | None
    score: float
