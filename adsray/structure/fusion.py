"""The multi-modal encoder: Inception modules over the clips, then a Transformer over clips and text."""

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from adsray.structure.config import FusionConfig
from adsray.structure.layers import Convolution, Transformer


class Inception(nn.Module):
    """GoogLeNet's four branches in one dimension."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        branch = width // 4
        self.reduce = nn.Linear(inputs, 3 * branch)
        self.three = Convolution(branch, branch, 3)
        self.five = Convolution(branch, branch, 5)
        self.pooled = nn.Linear(inputs, branch)
        self.norm = nn.LayerNorm(width)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        one, three, five = self.reduce(states).relu().chunk(3, dim=-1)
        padded = pad(states * mask[..., None], (0, 0, 1, 1))
        peaks = padded[:, :-2].maximum(padded[:, 1:-1]).maximum(padded[:, 2:])
        branches = [one, self.three(three, mask), self.five(five, mask), self.pooled(peaks).relu()]
        return self.norm(torch.cat(branches, dim=-1))


class Fusion(nn.Module):
    def __init__(self, config: FusionConfig, clip_width: int, text_width: int) -> None:
        super().__init__()
        inputs = [clip_width] + [config.width] * (config.inception_modules - 1)
        self.inceptions = nn.ModuleList(Inception(each, config.width) for each in inputs)
        self.dropout = nn.Dropout(config.dropout)
        self.text = nn.Linear(text_width, config.width) if text_width and config.layers else None
        self.types = nn.Parameter(0.02 * torch.randn(2, config.width))
        self.transformer = Transformer(config.width, config.layers, config.dropout)

    def forward(self, clips: Tensor, clip_mask: Tensor, text: Tensor, text_mask: Tensor) -> Tensor:
        """The state of each clip."""
        for inception in self.inceptions:
            clips = self.dropout(inception(clips, clip_mask))
        states, mask = clips + self.types[0], clip_mask
        if self.text:
            states = torch.cat([states, self.text(text) + self.types[1]], dim=1)
            mask = torch.cat([mask, text_mask], dim=1)
        return self.transformer(states, mask)[:, : clips.shape[1]]
