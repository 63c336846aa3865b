"""The settings of the interestingness model. Their defaults are the `default` preset."""

from pydantic import Field

from adsray.core.config import Section
from adsray.core.learning import Schedule


class InterestConfig(Section):
    dropout: float = Field(0.3, ge=0, lt=1)
    schedule: Schedule = Schedule(
        epochs=30, batch_size=32, learning_rate=3e-3, weight_decay=1, decay="cosine"
    )
