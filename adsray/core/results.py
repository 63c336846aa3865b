"""What adsray says about a video. These objects are the JSON of `analyze` and of the endpoint."""

import math
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from adsray.core.errors import VideoError
from adsray.core.time import Span

MAX_TAGS_PER_SCENE = 20

Seconds = Annotated[float, Field(ge=0), AfterValidator(lambda value: round(value, 3))]
Score = Annotated[float, AfterValidator(lambda value: round(value, 6)), Field(ge=0, le=1)]


class _Result(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class _Timed(_Result):
    start_s: Seconds
    end_s: Seconds

    @property
    def span(self) -> Span:
        return Span(self.start_s, self.end_s)


class TagScore(_Result):
    name: str
    score: Score


class Scene(_Timed):
    confidence: Score
    interestingness: Score | None = None
    tags: list[TagScore] = Field(max_length=MAX_TAGS_PER_SCENE)


class Shot(_Timed):
    keyframe_s: Seconds
    frames: tuple[int, int] | None = None
    """The first and the last, counted from 0."""
    interestingness: Score | None = None


class Caption(_Timed):
    text: str


class Analysis(_Result):
    video: str
    duration_s: Seconds
    width: int
    height: int
    fps: float | None = Field(default=None, gt=0)
    """The usual rate, if it varies. A still picture has none."""
    interestingness: Score | None
    scenes: list[Scene]
    shots: list[Shot]
    captions: list[Caption]
    source: str | None = Field(default=None, exclude=True)
    """Where the video is, for reports and timelines. It is no part of the JSON."""
    content: str | None = Field(default=None, exclude=True)
    """The store's key for what the file held when it was analysed. Nor is this part of the JSON."""

    @model_validator(mode="after")
    def _scenes_and_shots_cover_the_video(self) -> Self:
        for name, parts in (("scenes", self.scenes), ("shots", self.shots)):
            starts = [part.start_s for part in parts]
            ends = [part.end_s for part in parts]
            if [*starts, self.duration_s] != [0, *ends]:
                raise ValueError(f"{name} must cover 0 to {self.duration_s} s without gap or overlap")
        return self

    def captions_in(self, scene: Scene) -> list[str]:
        """The texts, each once, whose middle falls in the scene."""
        middles = ((caption.text, (caption.start_s + caption.end_s) / 2) for caption in self.captions)
        until_s = scene.end_s if scene.end_s < self.duration_s else math.inf
        return list(dict.fromkeys(text for text, middle_s in middles if scene.start_s <= middle_s < until_s))


class Hit(_Result):
    """A scene that a search found."""

    video: str
    start_s: Seconds
    end_s: Seconds
    similarity: Annotated[float, AfterValidator(lambda value: round(value, 4))]
    tags: list[str]
    captions: list[str]
    source: str


class Reason(_Result):
    code: str
    message: str


class Failure(_Result):
    video: str
    error: Reason

    @classmethod
    def of(cls, video: str, error: VideoError) -> Self:
        return cls(video=video, error=Reason(code=error.code, message=f"{video}: {error.message}"))


Result = Analysis | Failure
