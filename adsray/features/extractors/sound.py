"""Encodes the sound of each clip with a Whisper encoder."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from adsray.core.arrays import Floats
from adsray.core.errors import AdsrayError
from adsray.core.time import CLIP_S
from adsray.features.runtime import Network, Runtime
from adsray.features.runtime.hub import model_digest, model_settings
from adsray.features.spec import Encoder, Video
from adsray.media.types import SAMPLE_RATE

_RANGE_DECADES = 8
_KNEE_HZ, _KNEE_MEL = 1000, 15
_LOG_STEP = np.log(6.4) / 27
"""Slaney's mel scale is linear up to the knee, and rises by this factor's logarithm a mel above it."""


class WhisperEncoder(Encoder):
    modality = "sound"
    version = 2
    needs_source = needs_sound = True

    def identity(self) -> object:
        return model_digest(self.source), 1

    def load(self, runtime: Runtime) -> None:
        def build() -> Any:
            from adsray.features.extractors.networks import SoundNetwork

            return SoundNetwork(self.source, round(self._mel.samples / SAMPLE_RATE / CLIP_S))

        self._mel = Mel(self.source)
        example = np.zeros((1, *self._mel.shape), np.float32)
        network = Network(self.source, self.fingerprint, build, [example], allow_int8=True)
        self._encode = runtime.load_batched(network, gpu_batch=8)

    def compute(self, video: Video) -> Floats:
        """Whisper hears windows of 30 s. It pads the last one with silence."""
        window = self._mel.samples
        starts = range(0, int(video.clips * CLIP_S * SAMPLE_RATE), window)
        vectors = self._encode([self._mel(video.sound[start : start + window]) for start in starts])
        return np.concatenate(vectors)[: video.clips]


class Mel:
    """Whisper's spectrogram. `transformers` has it too, but takes longer to import than an ad to read."""

    def __init__(self, source: str) -> None:
        if model_settings(source, "config.json").get("model_type") != "whisper":
            raise AdsrayError(f"{source} is not a Whisper model, which sound and speech need")
        given = model_settings(source, "preprocessor_config.json")
        bands, window = given.get("feature_size", 80), given.get("n_fft", 400)
        self._hop = given.get("hop_length", 160)
        self.samples = given.get("chunk_length", 30) * SAMPLE_RATE
        self.shape = (bands, self.samples // self._hop)
        self._taper = np.hanning(window + 1)[:-1]
        self._filters = _triangles(bands, window // 2 + 1).astype(np.float32)

    def __call__(self, sound: Floats) -> Floats:
        """[bands, steps] of up to `samples` of sound, followed by silence."""
        window = len(self._taper)
        padded = np.pad(np.pad(sound, (0, self.samples - len(sound))), window // 2, "reflect")
        frames = sliding_window_view(padded, window)[:: self._hop][: self.shape[1]]
        power = (np.abs(np.fft.rfft(frames * self._taper)) ** 2).astype(np.float32)
        # Not `@`, whose threads would spin on the encoders' cores.
        decades = np.log10(np.einsum("bf,sf->bs", self._filters, power).clip(min=1e-10))
        return (decades.clip(min=decades.max() - _RANGE_DECADES) + 4) / 4


def _triangles(bands: int, bins: int) -> Floats:
    """Filters [bands, bins] of equal area, evenly spaced in mels."""
    top_hz = SAMPLE_RATE / 2
    mels = np.linspace(0, _KNEE_MEL + np.log(top_hz / _KNEE_HZ) / _LOG_STEP, bands + 2)
    edges_hz = _KNEE_HZ * np.where(mels < _KNEE_MEL, mels / _KNEE_MEL, np.exp((mels - _KNEE_MEL) * _LOG_STEP))
    bins_hz = np.linspace(0, top_hz, bins)
    corners = sliding_window_view(edges_hz, 3)
    return np.array([np.interp(bins_hz, each, [0, 2 / np.ptp(each), 0]) for each in corners])
