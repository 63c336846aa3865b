"""A trained interestingness model: a linear head on the mean picture embedding of a span."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from scipy.stats import rankdata
from torch import Tensor, nn
from torch.nn import functional as F
from torch.utils.data import default_collate

from adsray.core.arrays import Floats
from adsray.core.learning import Fit
from adsray.core.time import Span, clips_of
from adsray.features.ad import AdFeatures
from adsray.interest.config import InterestConfig


class Head(nn.Module):
    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.centre = nn.Buffer(torch.zeros(width))
        self.dropout = nn.Dropout(dropout)
        self.linear = nn.Linear(width, 1)
        nn.init.zeros_(self.linear.weight)

    def logits(self, pictures: Tensor) -> Tensor:
        return self.linear(self.dropout(10 * (pictures - self.centre)))[:, 0]

    def forward(self, batch: list[Tensor]) -> Tensor:
        pictures, targets = batch
        return F.binary_cross_entropy_with_logits(self.logits(pictures), targets)


@dataclass(frozen=True)
class Rater:
    config: InterestConfig
    head: Head

    @classmethod
    def train(
        cls,
        ads: Sequence[tuple[AdFeatures, Sequence[Span], Sequence[float]]],
        config: InterestConfig,
        *,
        seed: int,
        fit: Fit,
    ) -> Self:
        """Ratings on any scale become their rank among all ratings, from 0 to 1."""
        pictures = torch.cat([_pooled(ad, spans) for ad, spans, _ in ads])
        ranks = rankdata(np.concatenate([scores for _, _, scores in ads]))
        targets = torch.tensor((ranks - 0.5) / len(ranks)).float()
        torch.manual_seed(seed)
        head = Head(pictures.shape[1], config.dropout)
        head.centre.copy_(pictures.mean(0))
        examples = list(zip(pictures, targets, strict=True))
        fit(head, examples, lambda chosen, _: default_collate(chosen), config.schedule, seed=seed)
        return cls(config, head)

    @torch.no_grad()
    def rate(self, ad: AdFeatures, spans: Sequence[Span]) -> Floats:
        return self.head.logits(_pooled(ad, spans)).sigmoid().numpy()

    def state(self) -> tuple[dict[str, Tensor], dict[str, Any]]:
        return self.head.state_dict(), {"config": self.config.model_dump(mode="json")}

    @classmethod
    def from_state(cls, tensors: dict[str, Tensor], facts: dict[str, Any]) -> Self:
        config = InterestConfig.model_validate(facts["config"])
        head = Head(len(tensors["centre"]), config.dropout).eval()
        head.load_state_dict(tensors)
        return cls(config, head)


def _pooled(ad: AdFeatures, spans: Sequence[Span]) -> Tensor:
    pictures = F.normalize(torch.tensor(ad.picture).float())
    return torch.stack([pictures[clips_of(span, len(pictures))].mean(0) for span in spans])
