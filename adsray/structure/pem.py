"""The Proposal Evaluation Module of BMN (Lin et al., 2019), which judges every span.

The usual form samples each span with a dense matrix, applies a 3-D convolution, and runs 2-D
convolutions over a square map of length by start. This one gives the same values for less:
sampling and convolution are both linear, so it projects each clip once and samples afterwards,
and it keeps a list of the real spans in place of the map, half of which lies past the ad's end.
"""

from itertools import product

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag

from adsray.structure.batch import Batch
from adsray.structure.config import BmnConfig
from adsray.structure.layers import Convolution

MARGIN = 0.25
"""How far past each end a span is sampled, as a share of its length."""


class TappedLinear(nn.Module):
    """A linear layer over several taps, each a weighted sum of rows."""

    def __init__(self, inputs: int, taps: int, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(
            torch.empty(inputs, taps, outputs).uniform_(-1, 1) / (inputs * taps) ** 0.5
        )
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, rows: Tensor, sources: Tensor, shares: Tensor) -> Tensor:
        """Each tap sums its `sources` by their `shares`. Both are [results, taps, terms]."""
        _, taps, outputs = self.weight.shape
        projected = (rows @ self.weight.flatten(1)).view(-1, outputs)
        entries = sources * taps + torch.arange(taps, device=rows.device)[:, None]
        weights = shares.flatten(1).to(projected.dtype)
        return (
            embedding_bag(entries.flatten(1), projected, mode="sum", per_sample_weights=weights) + self.bias
        )


class Pem(nn.Module):
    def __init__(self, config: BmnConfig, width: int) -> None:
        super().__init__()
        self.base = Convolution(width, width, 3)
        self.matching = TappedLinear(width, config.pem_samples, config.pem_sampled_width)
        self.reduce = nn.Linear(config.pem_sampled_width, config.pem_width)
        self.convolutions = nn.ModuleList(
            TappedLinear(config.pem_width, 9, config.pem_width) for _ in range(config.pem_convolutions)
        )
        self.output = nn.Linear(config.pem_width, config.span_outputs)

    def forward(self, states: Tensor, batch: Batch) -> Tensor:
        """[spans, outputs]"""
        clips = self.base(states, batch.clip_mask).flatten(0, 1)
        sampled = self.matching(clips, *_samples(batch, self.matching.weight.shape[1])).relu()
        spans = self.reduce(sampled).relu()
        for convolution in self.convolutions:
            spans = convolution(spans, *_neighbours(batch)).relu()
        return self.output(spans)


def _samples(batch: Batch, count: int) -> tuple[Tensor, Tensor]:
    """Evenly spaced points of each span, as the two clips that each lies between."""
    start, end = batch.joint[batch.first, None], batch.joint[batch.last, None]
    steps = torch.linspace(-MARGIN, 1 + MARGIN, count, device=start.device)
    points = (start + steps * (end - start) - 0.5)[..., None]
    clips = points.floor().long() + torch.arange(2, device=start.device)
    excerpt = batch.excerpt[batch.first, None, None]
    real = (clips >= 0) & (clips < batch.clip_mask.sum(dim=1)[excerpt])
    return excerpt * batch.clip_mask.shape[1] + clips * real, (1 - (points - clips).abs()) * real


def _neighbours(batch: Batch) -> tuple[Tensor, Tensor]:
    """The 3 × 3 cells around each span in the map of length by start."""
    lengths, starts = batch.last - batch.first, batch.first + 1
    cells = lengths.new_full((int(lengths.max()) + 2, len(batch.joint) + 1), -1)
    cells[lengths, starts] = torch.arange(len(lengths), device=lengths.device)
    around = [cells[lengths + longer, starts + later] for longer, later in product((-1, 0, 1), repeat=2)]
    sources = torch.stack(around, dim=1)[..., None]
    return sources.clamp(min=0), sources >= 0
