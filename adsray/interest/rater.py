"""A trained interestingness model of any kind, behind one interface."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from adsray.core.arrays import Floats
from adsray.core.errors import AdsrayError
from adsray.core.learning import Fit
from adsray.core.time import Span
from adsray.features.ad import AdFeatures
from adsray.features.extractors.prompts import EmbedPrompts
from adsray.interest.concepts import ConceptModel
from adsray.interest.config import InterestConfig
from adsray.interest.paper import PaperModel


@dataclass(frozen=True)
class Rater:
    config: InterestConfig
    model: ConceptModel | PaperModel

    @classmethod
    def train(
        cls,
        ads: Sequence[tuple[AdFeatures, Sequence[Span], Sequence[float]]],
        config: InterestConfig,
        *,
        seed: int,
        fit: Fit,
        picture_encoder: str = "picture",
        embed_prompts: EmbedPrompts | None = None,
    ) -> Self:
        """Ratings are on any one scale. `embed_prompts` puts words in the space of `picture_encoder`."""
        spans = [(ad, spans) for ad, spans, _ in ads]
        ratings = np.concatenate([scores for _, _, scores in ads], dtype=float)
        if ratings.min() == ratings.max():
            raise AdsrayError(f"every rating to train on is {ratings[0]:g}, so there is nothing to learn")
        if config.paper:
            return cls(
                config, PaperModel.trained(spans, ratings, config.paper, config.context, seed=seed, fit=fit)
            )
        model = ConceptModel.trained(
            spans,
            ratings,
            config.concepts,
            encoder=picture_encoder,
            embed_prompts=embed_prompts,
            seed=seed,
            fit=fit,
        )
        return cls(config, model)

    @property
    def encoders(self) -> set[str]:
        """The names of the encoders whose outputs it reads."""
        return self.model.encoders

    @torch.no_grad()
    def rate(self, ad: AdFeatures, spans: Sequence[Span]) -> Floats:
        """A score from 0 to 1 for each span."""
        return self.model.rate(ad, spans).numpy()

    def state(self) -> tuple[dict[str, Tensor], dict[str, Any]]:
        return self.model.state_dict(), {"config": self.config.model_dump(mode="json"), **self.model.facts}

    @classmethod
    def from_state(cls, tensors: dict[str, Tensor], facts: dict[str, Any]) -> Self:
        shape = dict(facts)
        config = InterestConfig.model_validate(shape.pop("config"))
        model = PaperModel(config.paper, config.context, **shape) if config.paper else ConceptModel(**shape)
        model.load_state_dict(tensors)
        return cls(config, model.eval())
