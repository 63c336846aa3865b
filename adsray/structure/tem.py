"""The Temporal Evaluation Module, which looks for boundaries."""

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from adsray.structure.batch import Batch
from adsray.structure.config import BmnConfig, FusionConfig
from adsray.structure.layers import Convolution, Transformer


class Tem(nn.Module):
    def __init__(self, config: BmnConfig, fusion: FusionConfig) -> None:
        super().__init__()
        self.convolutions = nn.ModuleList(
            Convolution(fusion.width, fusion.width, 3) for _ in range(config.tem_convolutions)
        )
        self.transformer = Transformer(fusion.width, config.tem_layers, fusion.dropout)
        self.output = nn.Linear(2 * fusion.width, 1)

    def forward(self, states: Tensor, batch: Batch) -> Tensor:
        """[nodes, 1] The logit of a boundary, from the clips on its two sides."""
        for convolution in self.convolutions:
            states = convolution(states, batch.clip_mask)
        states = pad(self.transformer(states, batch.clip_mask) * batch.clip_mask[..., None], (0, 0, 1, 1))
        sides = [states[batch.excerpt, batch.joint + side] for side in (0, 1)]
        return self.output(torch.cat(sides, dim=1))
