"""The settings of the structuring model. Their defaults are the `default` preset."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt, model_validator

from adsray.core.config import ModelSource, Section
from adsray.core.learning import Schedule
from adsray.core.time import CLIP_S

Share = Annotated[float, Field(ge=0, le=1)]
Alignment = Literal["strongest", "nearest", "none"]
Modality = Literal["picture", "colour", "sound", "text"]

ATTENTION_HEADS = 4


class FusionConfig(Section):
    width: int = Field(16, gt=0, multiple_of=ATTENTION_HEADS)
    inception_modules: PositiveInt = 1
    layers: NonNegativeInt = 0
    """Of the cross-modality Transformer."""
    dropout: float = Field(0.3, ge=0, lt=1)
    timed_captions: bool = True
    """Each clip also carries the captions shown during it."""
    bert: ModelSource | None = None
    """A model to fine-tune over the captions. Without one, the stored caption vectors are used."""


class BmnConfig(Section):
    objective: Literal["partition", "matching"] = "partition"
    """The likelihood of the true partition, or the paper's losses on each span alone."""
    candidates: Literal["changes", "all"] = "changes"
    """The joints at which a scene may start."""
    longest_s: float = Field(64.0, ge=2, le=256)
    tem_convolutions: NonNegativeInt = 0
    tem_layers: NonNegativeInt = 0
    pem_samples: int = Field(4, ge=2)
    pem_sampled_width: PositiveInt = 8
    pem_width: PositiveInt = 8
    pem_convolutions: NonNegativeInt = 0
    pem_weight: NonNegativeFloat = 1.0
    """λ, the weight of the spans' loss against the boundaries'."""
    restraint: NonNegativeFloat = 100.0
    """A penalty on the squared logits of TEM and PEM, which would learn a few dozen ads by heart.
    It is shared among the ads, so it fades as they grow."""

    @property
    def span_outputs(self) -> int:
        """The paper's losses want one for classification and one for regression."""
        return 2 if self.objective == "matching" else 1

    @property
    def longest_clips(self) -> int:
        return round(self.longest_s / CLIP_S)


class CuesConfig(Section):
    """The scorers that judge joints and spans by how their parts compare. They add to TEM and PEM."""

    scorers: NonNegativeInt = 6
    """How many are trained side by side and averaged. 0 leaves the cues out."""
    width: PositiveInt = 16
    joint_noise: NonNegativeFloat = 0.9
    span_noise: NonNegativeFloat = 0.5
    """Added to the cues in training, in standard deviations."""


class TaggingConfig(Section):
    locate: bool = False
    """Encode the ad anew for each proposal, with an embedding that marks where it lies."""
    direct: bool = True
    """The classifier also reads the pooled features themselves, and starts from each tag's words."""
    penalty: NonNegativeFloat = 0.08
    """On the classifier's squared weights. It is shared among the ads, so it fades as they grow."""


class DecodingConfig(Section):
    """Everything that can change without training."""

    selection: Literal["partition", "nms"] = "partition"
    boundary_exponent: NonNegativeFloat = 0.0
    confidence_exponent: NonNegativeFloat = 1.0
    inner_exponent: NonNegativeFloat = 0.0
    """The powers of the three factors in a proposal's score."""
    boundary_weight: NonNegativeFloat = 1.0
    boundary_threshold: Share = 0.5
    """A partition gains its scenes' scores, and weight × (probability − threshold) for each boundary."""
    nms_threshold: Share = 0.01
    alignment: Alignment = "strongest"
    reranking: Share = 0.0
    """The weight of the tagger's predicted IoU in a scene's confidence, against the proposal's score."""
    retrieval_weight: Share = 0.2
    neighbours: PositiveInt = 10
    similarity_exponent: float = Field(4.0, ge=0, le=16)


class StructureConfig(Section):
    modalities: tuple[Modality, ...] = ("picture", "colour", "sound", "text")
    fusion: FusionConfig = FusionConfig()
    bmn: BmnConfig = BmnConfig()
    cues: CuesConfig = CuesConfig()
    tagging: TaggingConfig = TaggingConfig()
    schedule: Schedule = Schedule(
        epochs=40, learning_rate=0.01, weight_decay=0.1, decay="cosine", min_steps=150, max_steps=5000
    )
    decoding: DecodingConfig = DecodingConfig()

    @model_validator(mode="after")
    def _bert_is_read(self) -> Self:
        if self.fusion.bert and not self.fusion.layers:
            raise ValueError("fusion.bert needs fusion.layers of at least 1, which read its output")
        return self
