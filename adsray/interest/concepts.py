"""The default model: ridge regression on fixed features of a span's pictures and cuts.

Rated sets are small, so only one weight a feature is learnt. What is not linear comes from a Gaussian
kernel on the clips' likeness to named concepts, through random Fourier features. They keep the model
a set of weights, where the kernel itself would need the training pictures.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from adsray.core.arrays import Floats
from adsray.core.learning import Fit
from adsray.core.time import Span, clips_of
from adsray.features.ad import AdFeatures
from adsray.features.extractors.prompts import EmbedPrompts
from adsray.interest.config import ConceptsConfig
from adsray.interest.prompts import concept_directions
from adsray.interest.targets import normal_scores

_ROTATIONS = 16
"""Random frequencies for each concept."""
_PRINCIPAL_DIRECTIONS = 32
_EDGE_S = 0.2
"""A cut this near to a span's end is the one that bounds it."""
_NO_SPREAD = 1e-5


class Ridge(nn.Module):
    def __init__(self, width: int, penalty: float) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(width))
        self.penalty = penalty

    def forward(self, batch: tuple[Tensor, Tensor]) -> Tensor:
        features, targets = batch
        return F.mse_loss(features @ self.weight, targets) + self.penalty * self.weight.square().sum()


class ConceptModel(nn.Module):
    def __init__(self, encoder: str, width: int, concepts: int) -> None:
        super().__init__()
        self.encoder = encoder
        self.directions = nn.Buffer(torch.zeros(concepts, width))
        self.frequencies = nn.Buffer(torch.zeros(_ROTATIONS * concepts, concepts))
        self.most_cuts = nn.Buffer(torch.tensor(torch.inf))
        self.view_widths = [width, 2 * len(self.frequencies), concepts, 1]
        self.weight = nn.Buffer(torch.zeros(sum(self.view_widths)))
        self.bias = nn.Buffer(torch.zeros(()))

    @classmethod
    def trained(
        cls,
        ads: Sequence[tuple[AdFeatures, Sequence[Span]]],
        ratings: Floats,
        config: ConceptsConfig,
        *,
        encoder: str,
        embed_prompts: EmbedPrompts | None,
        seed: int,
        fit: Fit,
    ) -> Self:
        directions = _directions([ad for ad, _ in ads], encoder, embed_prompts)
        model = cls(encoder, width=directions.shape[1], concepts=len(directions))
        model.directions.copy_(directions)
        model.frequencies.copy_(_frequencies(len(directions), config.sharpness, seed))
        features = torch.cat([model._features(ad, spans) for ad, spans in ads])
        model.most_cuts.copy_(features[:, -1].max())

        centre, gain = features.mean(0), model._gain(features, config)
        targets = torch.tensor(normal_scores(ratings)).float()
        ridge = Ridge(len(gain), config.penalty / len(targets))
        examples = list(zip(features.sub_(centre).mul_(gain).numpy(), targets.tolist(), strict=True))
        fit(ridge, examples, _collate, config.schedule, seed=seed)
        model.weight.copy_(ridge.weight.detach() * gain)
        model.bias.copy_(-centre @ model.weight)
        return model

    @property
    def encoders(self) -> set[str]:
        return {self.encoder}

    @property
    def facts(self) -> dict[str, Any]:
        concepts, width = self.directions.shape
        return {"encoder": self.encoder, "width": width, "concepts": concepts}

    def rate(self, ad: AdFeatures, spans: Sequence[Span]) -> Tensor:
        return torch.special.ndtr(self._features(ad, spans) @ self.weight + self.bias)

    def _features(self, ad: AdFeatures, spans: Sequence[Span]) -> Tensor:
        """Each span's mean embedding, mixture of concepts, peak of each concept, and cuts."""
        pictures = _unit_pictures(ad, self.encoder)
        likeness = pictures @ self.directions.T
        phases = likeness @ self.frequencies.T
        pool = _pooling(spans, len(pictures))
        views = [
            F.normalize(pool(pictures, mode="mean")),
            pool(phases.cos(), mode="mean"),
            pool(phases.sin(), mode="mean"),
            pool(likeness, mode="max"),
            _log_cuts(ad, spans).minimum(self.most_cuts)[:, None],
        ]
        return torch.cat(views, dim=1)

    def _gain(self, features: Tensor, config: ConceptsConfig) -> Tensor:
        """Gives each view its share of a total variance of 1. One that never varies gets none."""
        spreads = torch.stack([view.sum().sqrt() for view in features.var(0).split(self.view_widths)])
        shares = torch.tensor(
            [config.embedding_share, config.mixture_share, config.peak_share, config.cuts_share]
        )
        gains = (F.normalize(shares, p=1, dim=0).sqrt() / spreads).where(spreads > _NO_SPREAD, 0)
        return gains.repeat_interleave(torch.tensor(self.view_widths))


def _unit_pictures(ad: AdFeatures, encoder: str) -> Tensor:
    return F.normalize(torch.tensor(ad.encoded[encoder]).float())


def _directions(ads: Sequence[AdFeatures], encoder: str, embed_prompts: EmbedPrompts | None) -> Tensor:
    """Scaled so that the clips vary alike along each. Without a text side, the clips' main axes serve."""
    clips = torch.cat([_unit_pictures(ad, encoder) for ad in ads])
    if embed_prompts:
        directions = torch.tensor(concept_directions(embed_prompts)).float()
    else:
        directions = torch.linalg.eigh(clips.T.cov()).eigenvectors.T[-_PRINCIPAL_DIRECTIONS:]
    spreads = (clips @ directions.T).std(0)[:, None]
    return (directions / spreads).where(spreads > _NO_SPREAD, 0)


def _frequencies(concepts: int, sharpness: float, seed: int) -> Tensor:
    """Rows of random rotations, which follow the kernel more closely than independent rows do."""
    noise = torch.randn(_ROTATIONS, concepts, concepts, generator=torch.Generator().manual_seed(seed))
    return torch.linalg.qr(noise).Q.flatten(0, 1) * sharpness**0.5


def _pooling(spans: Sequence[Span], clips: int) -> partial[Tensor]:
    bags = [np.arange(clips)[clips_of(span, clips)] for span in spans]
    offsets = np.cumsum([0, *map(len, bags[:-1])])
    return partial(F.embedding_bag, torch.tensor(np.concatenate(bags)), offsets=torch.tensor(offsets))


def _log_cuts(ad: AdFeatures, spans: Sequence[Span]) -> Tensor:
    first, end = np.searchsorted(ad.timeline.shot_changes_s, np.add(spans, (_EDGE_S, -_EDGE_S))).T
    return torch.tensor(end - first).clamp(min=0).log1p()


def _collate(examples: list[tuple[Floats, float]], _: np.random.Generator) -> tuple[Tensor, Tensor]:
    features, targets = zip(*examples, strict=True)
    return torch.from_numpy(np.array(features)), torch.tensor(targets)
