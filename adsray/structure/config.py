"""The settings of the structuring model. Their defaults are the `default` preset."""

from pydantic import Field, PositiveFloat, PositiveInt

from adsray.core.config import Section
from adsray.core.learning import Schedule


class FusionConfig(Section):
    width: PositiveInt = 16


class BmnConfig(Section):
    longest_s: PositiveFloat = 64.0
    pem_width: PositiveInt = 32


class DecodingConfig(Section):
    """Everything that can change without training."""

    retrieval_weight: float = Field(0.3, ge=0, le=1)
    neighbours: PositiveInt = 10


class StructureConfig(Section):
    fusion: FusionConfig = FusionConfig()
    bmn: BmnConfig = BmnConfig()
    schedule: Schedule = Schedule(epochs=30, learning_rate=5e-3, decay="cosine")
    decoding: DecodingConfig = DecodingConfig()
