"""The requests and answers that only the endpoint has. Their docstrings are in /openapi.json."""

from typing import Any, Literal

from fastapi import UploadFile
from pydantic import BaseModel, ConfigDict, Field

from adsray.core.results import Caption, Pacing, Scene, Score, Seconds, Sentence, Shot, Timed


class _Schema(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True, from_attributes=True)


class VideoForm(_Schema):
    """A video or a picture, as either `file` or `uri`."""

    file: UploadFile | None = None
    """The upload. Its name is only a label."""
    uri: str | None = Field(None, max_length=2048)
    """An object in a bucket, below a prefix that the operator allows."""
    description: str = Field("", max_length=10_000)
    """What the ad is about, for models that read one."""


class _AboutVideo(_Schema):
    video: str
    duration_s: Seconds
    width: int
    height: int
    fps: float | None
    timecode: str | None
    sound_channels: int | None
    ad_span: Timed


class Structure(_AboutVideo):
    """Nothing is rated, so each `interestingness` is null and a shot's key frame is its middle."""

    pacing: Pacing
    seconds_by_tag: dict[str, float]
    scenes: list[Scene]
    shots: list[Shot]
    captions: list[Caption]
    unread_text: list[Timed]
    language: str | None
    speech: list[Sentence] | None


class Interestingness(_AboutVideo):
    """A picture has no length, and one shot."""

    interestingness: Score
    shots: list[Shot]


class Identity(_Schema):
    id: str
    """A digest of the weights, settings and encoders. Each result has it as its `Adsray-Model` header."""
    parts: list[Literal["structure", "interest"]]
    tags: list[str]
    encoders: dict[str, str]
    """Each one's fingerprint."""
    card: dict[str, Any]
    """What the model was trained on."""


class Health(_Schema):
    status: Literal["ok"] = "ok"
