"""The paper's picture and video models: their inputs, their loss and their training."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from adsray.core.arrays import Floats
from adsray.core.errors import AdsrayError
from adsray.core.learning import Fit
from adsray.core.time import Span, clips_of
from adsray.features.ad import AdFeatures
from adsray.interest.config import CONTEXT, ContextConfig, PictureConfig, VideoConfig
from adsray.interest.context import context_vector, word_vectors
from adsray.interest.networks import PictureNetwork, VideoNetwork
from adsray.interest.targets import balanced, probabilities

Clips = list[Floats]
"""A span's [clips, width] array for each input."""
Batch = tuple[list[Tensor], Tensor]
"""The `inputs` and `mask` of the networks."""

_SPANS_AT_ONCE = 64


class Standardise(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.centre = nn.Buffer(torch.zeros(width))
        self.gain = nn.Buffer(torch.zeros(width))

    @classmethod
    def of(cls, spans: Sequence[Floats]) -> Self:
        """A feature that barely varies is not blown up, and one that never does is dropped."""
        clips = sum(map(len, spans))
        centre = sum(span.sum(0, dtype=float) for span in spans) / clips
        spread = torch.tensor(sum(np.square(span - centre).sum(0) for span in spans) / clips).sqrt()
        scaler = cls(len(spread))
        scaler.centre.copy_(torch.tensor(centre))
        scaler.gain.copy_((1 / spread.clamp(min=spread.mean() / 10)).where(spread > 1e-6, 0))
        return scaler

    def forward(self, clips: Tensor) -> Tensor:
        return (clips.float() - self.centre) * self.gain


class PaperModel(nn.Module):
    def __init__(
        self,
        config: PictureConfig | VideoConfig,
        context: ContextConfig,
        widths: list[int],
        words: str | None,
    ) -> None:
        """`words` is the fingerprint of the word vectors, if the model reads any."""
        super().__init__()
        self.config = config
        self.context = context
        self.facts: dict[str, Any] = {"widths": widths, "words": words}
        self.scalers = nn.ModuleList(map(Standardise, widths))
        self.network = (
            VideoNetwork(widths, config)
            if isinstance(config, VideoConfig)
            else PictureNetwork(widths, config)
        )

    @classmethod
    def trained(
        cls,
        ads: Sequence[tuple[AdFeatures, Sequence[Span]]],
        ratings: Floats,
        config: PictureConfig | VideoConfig,
        context: ContextConfig,
        *,
        seed: int,
        fit: Fit,
    ) -> Self:
        names = config.input_names
        spans = list(chain.from_iterable(_clips(ad, spans, names, context) for ad, spans in ads))
        words = word_vectors(context).fingerprint if CONTEXT in names else None
        torch.manual_seed(seed)
        model = cls(config, context, [clips.shape[1] for clips in spans[0]], words)
        model.scalers = nn.ModuleList(map(Standardise.of, zip(*spans, strict=True)))
        examples = list(zip(spans, probabilities(ratings).tolist(), strict=True))
        if config.resample:
            examples = [examples[index] for index in balanced(ratings, seed)]
        fit(model, examples, _collate, config.schedule, seed=seed)
        return model

    @property
    def encoders(self) -> set[str]:
        return set(self.config.input_names) - {CONTEXT}

    def forward(self, batch: tuple[Batch, Tensor]) -> Tensor:
        spans, targets = batch
        no, yes = self._log_probabilities(*spans).T
        return -(targets * yes + (1 - targets) * no).mean()

    def rate(self, ad: AdFeatures, spans: Sequence[Span]) -> Tensor:
        if self.facts["words"] and self.facts["words"] != word_vectors(self.context).fingerprint:
            source = self.context.word2vec or self.context.encoder
            raise AdsrayError(
                f"this model was trained on other word vectors than {source} has here. "
                "Put that version back, or train again."
            )
        clips = _clips(ad, spans, self.config.input_names, self.context)
        batches = (_batch(clips[at : at + _SPANS_AT_ONCE]) for at in range(0, len(clips), _SPANS_AT_ONCE))
        return torch.cat([self._log_probabilities(*batch)[:, 1] for batch in batches]).exp().clamp(max=1)

    def _log_probabilities(self, inputs: list[Tensor], mask: Tensor) -> Tensor:
        return self.network([scale(clips) for scale, clips in zip(self.scalers, inputs, strict=True)], mask)


def _clips(ad: AdFeatures, spans: Sequence[Span], names: list[str], context: ContextConfig) -> list[Clips]:
    arrays = [_input(ad, name, context) for name in names]
    return [[array[clips_of(span, len(array))] for array in arrays] for span in spans]


def _input(ad: AdFeatures, name: str, context: ContextConfig) -> Floats:
    if name != CONTEXT:
        return ad.encoded[name]
    vector = context_vector(ad, context)
    return np.broadcast_to(vector, (len(ad.picture), len(vector)))


def _batch(spans: Sequence[Clips]) -> Batch:
    lengths = torch.tensor([len(clips[0]) for clips in spans])
    inputs = [torch.from_numpy(np.concatenate(arrays)) for arrays in zip(*spans, strict=True)]
    return inputs, torch.arange(int(lengths.max())) < lengths[:, None]


def _collate(examples: list[tuple[Clips, float]], _: np.random.Generator) -> tuple[Batch, Tensor]:
    spans, targets = zip(*examples, strict=True)
    return _batch(spans), torch.tensor(targets)
