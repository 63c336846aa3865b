"""Layers that several parts share. Sequences are [excerpts, steps, width], with a mask of real steps."""

import torch
from torch import Tensor, nn

from adsray.structure.config import ATTENTION_HEADS, CuesConfig

_MOST_DEVIATIONS = 5


class Scaler(nn.Module):
    mean: Tensor
    scale: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("scale", torch.ones(width))

    def fit(self, rows: Tensor, tracks: list[int] | None = None) -> None:
        """The columns of a track share one scale, which keeps the angles within it."""
        variance = (rows - rows.mean(dim=0)).square().mean(dim=0)
        if tracks:
            variance = torch.cat([part.mean().expand_as(part) for part in variance.split(tracks)])
        # What never varied in training says nothing, however it varies later.
        self.mean, self.scale = rows.mean(dim=0), variance.rsqrt().where(variance > 1e-10, 0)

    def forward(self, rows: Tensor) -> Tensor:
        return ((rows - self.mean) * self.scale).clamp(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)


class Convolution(nn.Conv1d):
    """Along time, with a ReLU. Padding reads as zeros, like the world past an ad's end."""

    def __init__(self, inputs: int, outputs: int, size: int) -> None:
        super().__init__(inputs, outputs, size, padding=size // 2)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:  # type: ignore[override]
        return super().forward((states * mask[..., None]).mT).mT.relu()


class Transformer(nn.Module):
    def __init__(self, width: int, layers: int, dropout: float) -> None:
        super().__init__()
        self.layers = nn.ModuleList(_transformer_layer(width, dropout) for _ in range(layers))
        self.norm = nn.LayerNorm(width)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        for layer in self.layers:
            states = layer(states, src_key_padding_mask=~mask)
        return self.norm(states)


def _transformer_layer(width: int, dropout: float) -> nn.Module:
    layer = nn.TransformerEncoderLayer(
        width, ATTENTION_HEADS, 4 * width, dropout, "gelu", batch_first=True, norm_first=True
    )
    layer.self_attn.dropout = 0.0  # It would rule out the fused attention kernel on CPUs.
    return layer


class Scorers(nn.Module):
    """An ensemble of two-layer perceptrons in one pass: [rows, inputs] to [rows, scorers, outputs]."""

    def __init__(self, inputs: int, outputs: int, config: CuesConfig, noise: float) -> None:
        super().__init__()
        self._count, self._noise = config.scorers, noise
        self.hidden = _Linears(config.scorers, inputs, config.width)
        self.output = _Linears(config.scorers, config.width, outputs)

    def forward(self, rows: Tensor) -> Tensor:
        if self.training:
            rows = rows + self._noise * torch.randn_like(rows)
        return self.output(self.hidden(rows.expand(self._count, -1, -1)).relu()).transpose(0, 1)


class _Linears(nn.Module):
    def __init__(self, count: int, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(count, inputs, outputs).uniform_(-1, 1) / inputs**0.5)
        self.bias = nn.Parameter(torch.zeros(count * outputs))

    def forward(self, rows: Tensor) -> Tensor:
        return torch.baddbmm(self.bias.view(len(self.weight), 1, -1), rows, self.weight)
