"""The paper's two networks. Each turns a batch of spans into the log-probabilities of no and yes.

`inputs` holds a [clips, width] tensor for each input: the clips of all spans, one span after another.
`mask` [spans, steps] is true where a span has a clip, so that it can put them side by side.
"""

import torch
from torch import Tensor, nn

from adsray.interest.config import PaperConfig, PictureConfig, VideoConfig


def _mlp(inputs: int, config: PaperConfig) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, config.width), nn.ReLU(), nn.Dropout(config.dropout))


def _by_step(clips: Tensor, mask: Tensor) -> Tensor:
    return clips.new_zeros(*mask.shape, clips.shape[1]).index_put((mask,), clips)


def _time_average(steps: Tensor, mask: Tensor) -> Tensor:
    return (steps * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)


def _softmax_then_average(logits: Tensor, mask: Tensor) -> Tensor:
    steps = logits.log_softmax(-1).masked_fill(~mask[..., None], -torch.inf)
    return steps.logsumexp(1) - mask.sum(1, keepdim=True).log()


class Lstm(nn.Module):
    """It runs forwards only, so the padding after a span never reaches it."""

    def __init__(self, inputs: int, config: PaperConfig) -> None:
        super().__init__()
        self.lstm = nn.LSTM(inputs, config.width, batch_first=True)
        self.after = nn.Sequential(nn.ReLU(), nn.Dropout(config.dropout))

    def forward(self, steps: Tensor) -> Tensor:
        return self.after(self.lstm(steps)[0])


class ResidualLstms(nn.Module):
    """Merges channels: two LSTM layers, with a shortcut around the second."""

    def __init__(self, channels: int, config: PaperConfig) -> None:
        super().__init__()
        self.first = Lstm(channels * config.width, config)
        self.second = Lstm(config.width, config)

    def forward(self, channels: Tensor) -> Tensor:
        merged = self.first(channels)
        return merged + self.second(merged)


class PictureNetwork(nn.Module):
    """One MLP layer on the joined inputs. A span gets the mean of its pictures' probabilities."""

    def __init__(self, widths: list[int], config: PictureConfig) -> None:
        super().__init__()
        self.layers = nn.Sequential(_mlp(sum(widths), config), nn.Linear(config.width, 2))

    def forward(self, inputs: list[Tensor], mask: Tensor) -> Tensor:
        return _softmax_then_average(_by_step(self.layers(torch.cat(inputs, dim=1)), mask), mask)


class VideoNetwork(nn.Module):
    """All five runs. The inputs are the pictures, the sound and, unless it is absent, the text."""

    def __init__(self, widths: list[int], config: VideoConfig) -> None:
        super().__init__()
        self.config = config
        self.picture_mlp = _mlp(widths[0], config)
        self.picture_lstm = Lstm(config.width, config)
        self.sound_lstm = Lstm(widths[1], config)
        self.merge = ResidualLstms(3 if config.text == "parallel" else 2, config)
        if config.text == "late":
            self.text_layer = _mlp(widths[2], config)
            self.second_merge = _mlp(2 * config.width, config)
        elif config.text != "absent":
            self.text_layer = Lstm(widths[2], config)
        if config.text == "after_merge":
            self.second_merge = ResidualLstms(2, config)
        self.classifier = nn.Linear(config.width, 2)

    def forward(self, inputs: list[Tensor], mask: Tensor) -> Tensor:
        picture, sound, *text = inputs
        channels = [
            self.picture_lstm(_by_step(self.picture_mlp(picture), mask)),
            self.sound_lstm(_by_step(sound, mask)),
            *(self.text_layer(_by_step(each, mask)) for each in text),
        ]
        if self.config.text in ("absent", "parallel"):
            steps = self.merge(torch.cat(channels, dim=-1))
        else:
            merged = self.merge(torch.cat(channels[:2], dim=-1))
            steps = self.second_merge(torch.cat([merged, channels[2]], dim=-1))
        if self.config.average == "before_softmax":
            return self.classifier(_time_average(steps, mask)).log_softmax(-1)
        return _softmax_then_average(self.classifier(steps), mask)
