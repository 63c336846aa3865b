"""The multi-modal encoder: Inception modules over the clips, then a Transformer over clips and text."""

import torch
from torch import Tensor, nn
from torch.nn.functional import max_pool1d, pad

from adsray.structure.batch import Batch
from adsray.structure.config import FusionConfig
from adsray.structure.layers import Convolution, Transformer


class Inception(nn.Module):
    """GoogLeNet's four branches in one dimension."""

    def __init__(self, width: int) -> None:
        super().__init__()
        branch = width // 4
        self.reduce = nn.Linear(width, 3 * branch)
        self.three = Convolution(branch, branch, 3)
        self.five = Convolution(branch, branch, 5)
        self.pooled = nn.Linear(width, branch)
        self.norm = nn.LayerNorm(width)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        one, three, five = self.reduce(states).relu().chunk(3, dim=-1)
        peaks = max_pool1d(pad((states * mask[..., None]).mT, (1, 1)), 3, stride=1).mT
        branches = [one, self.three(three, mask), self.five(five, mask), self.pooled(peaks).relu()]
        return self.norm(torch.cat(branches, dim=-1))


class Fusion(nn.Module):
    def __init__(self, config: FusionConfig, clip_width: int, text_width: int) -> None:
        super().__init__()
        self.stem = nn.Linear(clip_width, config.width)
        self.inceptions = nn.ModuleList(Inception(config.width) for _ in range(config.inception_modules))
        self.dropout = nn.Dropout(config.dropout)
        self.text = nn.Linear(text_width, config.width) if text_width and config.layers else None
        self.types = nn.Parameter(0.02 * torch.randn(2, config.width))
        self.transformer = Transformer(config.width, config.layers, config.dropout)

    def forward(self, batch: Batch) -> Tensor:
        """[excerpts, clips, width]"""
        return self.fuse(batch.padded(self.stem(batch.clips)), batch.clip_mask, batch.text, batch.text_mask)

    def fuse(self, clips: Tensor, clip_mask: Tensor, text: Tensor, text_mask: Tensor) -> Tensor:
        for inception in self.inceptions:
            clips = self.dropout(inception(clips, clip_mask))
        states, mask = clips + self.types[0], clip_mask
        if self.text:
            text = self.text(text) + self.types[1]
            states = torch.cat([states, text.expand(len(clips), -1, -1)], dim=1)
            mask = torch.cat([mask, text_mask.expand(len(clips), -1)], dim=1)
        return self.transformer(states, mask)[:, : clips.shape[1]]


class Locator(nn.Module):
    """An encoder of the tagger's own, which reads the ad anew for each proposal and is told where it lies."""

    def __init__(self, config: FusionConfig, clip_width: int, text_width: int) -> None:
        super().__init__()
        self.fusion = Fusion(config, clip_width, text_width)
        self.location = nn.Embedding(2, config.width)

    def forward(self, batch: Batch, inside: Tensor) -> Tensor:
        """The mean state of each proposal's clips. `inside` is [proposals, all clips], excerpt by excerpt."""
        lengths = batch.clip_mask.sum(dim=1).tolist()
        excerpts = self.fusion.stem(batch.clips).split(lengths), inside.split(lengths, dim=1)
        means = []
        # One excerpt at a time, since padding every proposal to the longest would double the work.
        for clips, marks, text, text_mask in zip(*excerpts, batch.text, batch.text_mask, strict=True):
            own = marks[marks.any(dim=1)]
            marked = clips + self.location(own.long())
            states = self.fusion.fuse(marked, torch.ones_like(own), text[text_mask], text_mask[text_mask])
            means.append((states * own[..., None]).sum(dim=1) / own.sum(dim=1, keepdim=True))
        return torch.cat(means)
