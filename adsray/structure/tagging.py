"""Gives a proposal a vector for retrieval, its tags, and a second opinion on how well it fits."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from adsray.structure.config import TaggingConfig

_TRACK_WEIGHTS = [1.0, 0.3, 0.3]
"""Of picture, sound and captions. Under one penalty, a smaller input needs more evidence to count."""
_CUE_WEIGHT = 0.2
_FUSED_WEIGHT = 0.3


class Tagged(NamedTuple):
    vectors: Tensor
    tag_logits: Tensor
    overlap_logits: Tensor


class Tagger(nn.Module):
    track_scale: Tensor
    words: Tensor
    prior: Tensor
    taught: Tensor
    """Which tags had an example."""

    def __init__(self, config: TaggingConfig, fused: int, tracks: list[int], cues: int, tags: int) -> None:
        super().__init__()
        self._direct = config.direct
        scales = [
            torch.full([width], weight) / width**0.5
            for width, weight in zip(tracks, _TRACK_WEIGHTS, strict=True)
        ]
        self.register_buffer("track_scale", torch.cat(scales), persistent=False)
        self.register_buffer("words", torch.zeros(tracks[0], tags))
        self.register_buffer("prior", torch.zeros(tags))
        self.register_buffer("taught", torch.zeros(tags, dtype=torch.bool))
        self.trust_in_words = nn.Parameter(torch.ones(tags))
        self.classifier = nn.Linear(fused + config.direct * sum(tracks) + cues, tags)
        self.overlap = nn.Linear(fused + cues, 1)

    def start_from(self, words: Tensor, clips: Tensor, labels: Tensor) -> None:
        """Before any training, a tag is as likely as it is common, and more so where its words fit."""
        self.words = words / (clips[:, : len(words)] @ words).square().mean(dim=0).sqrt().clamp(min=1e-6)
        self.prior = ((labels.sum(dim=0) + 0.5) / (len(labels) + 1)).logit()
        self.taught = labels.any(dim=0)

    def forward(self, fused: Tensor, clips: Tensor, cues: Tensor) -> Tagged:
        """Each input is pooled over the proposal."""
        vectors, logits = fused, self.prior
        if self._direct:
            vectors = torch.cat([_FUSED_WEIGHT * normalize(fused), self.track_scale * clips], dim=1)
            logits = logits + self.trust_in_words * (clips[:, : len(self.words)] @ self.words)
        logits = logits + self.classifier(torch.cat([vectors, _CUE_WEIGHT * cues], dim=1))
        return Tagged(normalize(vectors), logits, self.overlap(torch.cat([fused, cues], dim=1))[:, 0])
