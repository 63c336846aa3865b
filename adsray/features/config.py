"""Which encoders run, and what reads the videos."""

from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from adsray.core.config import ModelSource, Section
from adsray.media.types import Reader

Kind = Literal["picture", "clip", "sound", "mfcc", "text", "picture_arrays", "sound_arrays"]
Modality = Literal["picture", "sound", "text"]
_MODALITIES: dict[Kind, Modality] = {
    "picture": "picture",
    "clip": "picture",
    "picture_arrays": "picture",
    "sound": "sound",
    "mfcc": "sound",
    "sound_arrays": "sound",
    "text": "text",
}


class EncoderConfig(Section):
    kind: Kind
    source: ModelSource = ""
    """A Hugging Face name or a model's folder. For arrays, a folder with one .npy file per video."""
    fused: bool = True
    """Whether structuring reads it. Interestingness asks for encoders by name."""

    @model_validator(mode="after")
    def _has_a_source(self) -> Self:
        if bool(self.source) == (self.kind == "mfcc"):
            raise ValueError("every kind of encoder needs a source, except mfcc, which takes none")
        return self

    @property
    def modality(self) -> Modality:
        return _MODALITIES[self.kind]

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

    @field_validator("encoders")
    @classmethod
    def _something_sees_the_pictures(cls, encoders: dict[str, EncoderConfig]) -> dict[str, EncoderConfig]:
        if not any(encoder.modality == "picture" and encoder.fused for encoder in encoders.values()):
            raise ValueError("needs a fused encoder of kind picture, clip or picture_arrays")
        return encoders
