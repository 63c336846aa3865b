"""Which encoders run, and what reads the videos."""

from typing import Literal

from pydantic import Field, field_validator

from adsray.core.config import Section
from adsray.media.types import Reader

Kind = Literal["picture", "clip", "sound", "text", "picture_arrays", "sound_arrays"]
Modality = Literal["picture", "sound", "text"]


class EncoderConfig(Section):
    kind: Kind
    source: str = Field(min_length=1)
    """A Hugging Face name or a model's folder. For arrays, a folder with one .npy file per video."""

    @property
    def modality(self) -> Modality:
        if self.kind == "text":
            return "text"
        return "sound" if self.kind in ("sound", "sound_arrays") else "picture"

    @property
    def is_imported(self) -> bool:
        return self.kind.endswith("_arrays")


class FeaturesConfig(Section):
    reader: Reader = "pyav"
    encoders: dict[str, EncoderConfig] = Field(
        default={
            "picture": EncoderConfig(kind="picture", source="google/siglip2-base-patch16-224"),
            "sound": EncoderConfig(kind="sound", source="openai/whisper-tiny"),
            "text": EncoderConfig(
                kind="text", source="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
            ),
        }
    )

    @field_validator("encoders", mode="before")
    @classmethod
    def _null_removes_an_encoder(cls, encoders: object) -> object:
        if isinstance(encoders, dict):
            return {name: encoder for name, encoder in encoders.items() if encoder is not None}
        return encoders

    @field_validator("encoders")
    @classmethod
    def _something_sees_the_pictures(cls, encoders: dict[str, EncoderConfig]) -> dict[str, EncoderConfig]:
        if not any(encoder.modality == "picture" for encoder in encoders.values()):
            raise ValueError("needs an encoder of kind picture, clip or picture_arrays")
        return encoders
