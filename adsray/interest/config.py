"""The settings of the interestingness models. Their defaults are the `default` preset."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, field_validator

from adsray.core.config import ModelSource, Section
from adsray.core.errors import UsageError
from adsray.core.learning import Schedule
from adsray.features.recipe import FeaturesConfig

CONTEXT = "context"
"""Stands for the keywords' vector where the name of an encoder could."""


class ConceptsConfig(Section):
    """Ridge regression on four views of a span. A share is a view's part in the features' variance."""

    embedding_share: PositiveFloat = 1.0
    mixture_share: NonNegativeFloat = 2.5
    peak_share: NonNegativeFloat = 0.8
    cuts_share: NonNegativeFloat = 0.5
    sharpness: PositiveFloat = 2.0
    """How quickly two mixtures of concepts stop counting as alike."""
    penalty: PositiveFloat = 0.6
    """The ratings' noise against their signal. Noisy targets, such as click rates, want more."""
    schedule: Schedule = Schedule(
        epochs=30, min_steps=120, batch_size=512, learning_rate=0.1, weight_decay=0, decay="cosine"
    )


class PaperConfig(Section):
    width: PositiveInt = 64
    dropout: float = Field(0.5, ge=0, lt=1)
    resample: bool = True
    """With yes/no labels, repeat the rarer answer's spans until the two are even."""
    schedule: Schedule = Schedule(epochs=20, batch_size=32, learning_rate=2e-3, decay="cosine")


class PictureConfig(PaperConfig):
    inputs: str = Field("cnn+picture+context", pattern=r"^[^+]+(\+[^+]+)*$")
    """Names of encoders, and `context`, joined by `+` so that a sweep can choose among such sets."""

    @field_validator("inputs", mode="before")
    @classmethod
    def _a_list_will_do(cls, inputs: object) -> object:
        return "+".join(map(str, inputs)) if isinstance(inputs, list) else inputs

    @property
    def input_names(self) -> list[str]:
        return [name.strip() for name in self.inputs.split("+")]


class VideoConfig(PaperConfig):
    """The defaults are the paper's run 5."""

    picture: str = "cnn"
    sound: str = "mfcc"
    text: Literal["absent", "late", "after_merge", "parallel"] = "parallel"
    average: Literal["before_softmax", "after_softmax"] = "before_softmax"

    @property
    def input_names(self) -> list[str]:
        return [self.picture, self.sound, *([] if self.text == "absent" else [CONTEXT])]


class ContextConfig(Section):
    language: str = "english"
    """Whose stop words split a description into phrases."""
    word2vec: ModelSource | None = None
    """A local file of word vectors: .bin for word2vec's binary format, any other ending for its text."""
    encoder: ModelSource = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    """The text encoder that gives the word vectors when no file does."""


class InterestConfig(Section):
    model: Literal["concepts", "picture", "video"] = "concepts"
    """Which of the next three sections applies. The last two are the paper's."""
    concepts: ConceptsConfig = ConceptsConfig()
    picture: PictureConfig = PictureConfig()
    video: VideoConfig = VideoConfig()
    context: ContextConfig = ContextConfig()

    @property
    def paper(self) -> PictureConfig | VideoConfig | None:
        """The section of the paper's model, if one is chosen."""
        return None if self.model == "concepts" else getattr(self, self.model)

    def check_inputs(self, features: FeaturesConfig) -> None:
        """Refuse a model that would read what is not extracted."""
        known = [name for name, encoder in features.encoders.items() if encoder.modality != "text"]
        for name in self.paper.input_names if self.paper else ():
            if name not in (*known, CONTEXT):
                raise UsageError(
                    f"interest.{self.model} reads {name!r}, which is not a picture or sound encoder in "
                    f"features.encoders ({', '.join(known)}). The paper preset adds cnn and mfcc"
                )
