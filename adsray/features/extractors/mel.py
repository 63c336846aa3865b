"""Whisper's spectrogram. `transformers` has it too, but takes longer to import than an ad takes to read."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from adsray.core.arrays import Floats
from adsray.media.types import SAMPLE_RATE

_RANGE_DECADES = 8
_KNEE_HZ, _KNEE_MEL = 1000, 15
_LOG_STEP = np.log(6.4) / 27
"""Slaney's mel scale is linear up to the knee, and rises by this factor's logarithm a mel above it."""


class Mel:
    def __init__(self, *, bands: int, window: int, hop: int, seconds: int) -> None:
        self.samples = seconds * SAMPLE_RATE
        self.shape = (bands, self.samples // hop)
        self._hop = hop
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
