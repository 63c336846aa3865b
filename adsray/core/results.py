"""What adsray says about a video. These objects are the JSON of `analyze` and of the endpoint.

`adsray.analysis` fills every field. Those with a default are lacking in the results of earlier versions.
"""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from adsray.core.errors import VideoError
from adsray.core.time import Span

MAX_TAGS_PER_SCENE = 20

Seconds = Annotated[float, Field(ge=0), AfterValidator(lambda value: round(value, 3))]
Score = Annotated[float, AfterValidator(lambda value: round(value, 6)), Field(ge=0, le=1)]
Part = Literal["leader", "ad", "tail"]
"""Where a scene or a shot lies: before `ad_span`, in it, or after it."""


class _Result(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Timed(_Result):
    start_s: Seconds
    end_s: Seconds

    @property
    def span(self) -> Span:
        return Span(self.start_s, self.end_s)


class TagScore(_Result):
    name: str
    score: Score


class Scene(Timed):
    part: Part = "ad"
    keyframe_s: Seconds | None = None
    confidence: Score
    interestingness: Score | None = None
    tags: list[TagScore] = Field(max_length=MAX_TAGS_PER_SCENE)
    present_tags: list[str] = []
    """Those that it more likely has than not, surest first."""
    lead_tag: str | None = None
    """The one of them that names it."""
    captions: list[str] = []
    """The texts, each once, whose middle falls in it."""
    speech: list[str] | None = None
    """What is said in it: of each sentence, the words whose middle falls in it."""


class Shot(Timed):
    part: Part = "ad"
    keyframe_s: Seconds
    frames: tuple[int, int] | None = None
    """The first and the last, counted from 0."""
    interestingness: Score | None = None


class Caption(Timed):
    text: str


class Word(Timed):
    text: str


class Sentence(Timed):
    text: str
    words: list[Word]


class Pacing(_Result):
    """Times count from the start of `ad_span`. A still picture has none."""

    first_cut_s: Seconds | None = None
    mean_shot_s: Seconds | None = None
    end_card_s: Seconds | None = None


class Analysis(_Result):
    video: str
    duration_s: Seconds
    width: int
    height: int
    fps: float | None = Field(default=None, gt=0)
    """The usual rate, if it varies. A still picture has none."""
    timecode: str | None = None
    """The first frame's, if the file states one."""
    sound_channels: int | None = None
    ad_span: Timed = Field(default_factory=lambda read: Timed(start_s=0, end_s=read.get("duration_s", 0)))
    """The video less its leader and its tail: bars, slates and black."""
    interestingness: Score | None
    pacing: Pacing = Pacing()
    seconds_by_tag: dict[str, float] = {}
    """How long the scenes with each tag last, longest first."""
    scenes: list[Scene]
    shots: list[Shot]
    captions: list[Caption]
    unread_text: list[Timed] = []
    """When text is on screen that could not be read."""
    language: str | None = None
    """The code of the one that is spoken most, if anybody speaks."""
    speech: list[Sentence] | None = None
    """Empty if no word is heard, and None if speech was not extracted."""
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

    @property
    def ad_scenes(self) -> list[Scene]:
        return [scene for scene in self.scenes if scene.part == "ad"]

    @property
    def ad_shots(self) -> list[Shot]:
        return [shot for shot in self.shots if shot.part == "ad"]


class Hit(_Result):
    """A scene that a search found."""

    video: str
    start_s: Seconds
    end_s: Seconds
    similarity: Annotated[float, AfterValidator(lambda value: round(value, 4))]
    tags: list[str]
    captions: list[str]
    speech: list[str] | None = None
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
