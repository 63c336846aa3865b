"""Pretrained models from `transformers`, cut down to tensors in and one tensor out."""

from typing import Any

import torch
from torch import Tensor, nn

from adsray.core.errors import AdsrayError
from adsray.features.runtime.hub import load_model


class PictureNetwork(nn.Module):
    """RGB bytes [batch, size, size, 3], or [batch, frames, size, size, 3] for a clip → [batch, width]."""

    def __init__(self, source: str, mean: list[float], std: list[float]) -> None:
        super().__init__()
        self.model = load_model(source)
        self.model.text_model = None
        self.mean = nn.Buffer(torch.tensor(mean) * 255)
        self.std = nn.Buffer(torch.tensor(std) * 255)

    def forward(self, pixels: Tensor) -> Tensor:
        values = ((pixels.float() - self.mean) / self.std).transpose(-1, -3).transpose(-1, -2)
        method = "get_video_features" if pixels.ndim == 5 else "get_image_features"
        output = getattr(self.model, method, self.model)(values)
        pooled = getattr(output, "pooler_output", None)
        return output.last_hidden_state.mean(1) if pooled is None else pooled.flatten(1)


class PromptNetwork(nn.Module):
    """Tokens [prompts, tokens] → unit vectors [prompts, width], in the space of a picture encoder."""

    def __init__(self, source: str) -> None:
        super().__init__()
        self.model = load_model(source)
        self.model.vision_model = None

    def forward(self, tokens: Tensor) -> Tensor:
        return nn.functional.normalize(self.model.get_text_features(tokens).pooler_output)


class SoundNetwork(nn.Module):
    """A Whisper spectrogram [batch, mels, steps] → [batch, clips, width]."""

    def __init__(self, source: str, clips: int) -> None:
        super().__init__()
        self.encoder = load_model(source).get_encoder()
        self.clips = clips

    def forward(self, spectrogram: Tensor) -> Tensor:
        return self.encoder(spectrogram).last_hidden_state.unflatten(1, (self.clips, -1)).mean(2)


class SpeechNetwork(nn.Module):
    """A Whisper spectrogram [batch, mels, steps] → what its decoder attends to [batch, steps / 2, width]."""

    def __init__(self, source: str) -> None:
        super().__init__()
        self.encoder = load_model(source).get_encoder()

    def forward(self, spectrogram: Tensor) -> Tensor:
        return self.encoder(spectrogram).last_hidden_state


class TextNetwork(nn.Module):
    """Tokens and their mask [lines, tokens] → the mean of each line's states [lines, width]."""

    def __init__(self, source: str) -> None:
        super().__init__()
        self.model: Any = load_model(source)
        if self.model.main_input_name != "input_ids":
            raise AdsrayError(f"{source} is not a text encoder")

    def forward(self, tokens: Tensor, mask: Tensor) -> Tensor:
        states = self.model(input_ids=tokens, attention_mask=mask).last_hidden_state
        weights = mask.unsqueeze(-1).to(states.dtype)
        return (states * weights).sum(1) / weights.sum(1)
