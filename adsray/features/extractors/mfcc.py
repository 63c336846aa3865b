"""The interestingness paper's sound features: MFCCs with their first and second derivatives."""

import numpy as np

from adsray.core.arrays import Floats
from adsray.core.time import CLIP_S
from adsray.features.spec import Encoder, Video
from adsray.media.types import SAMPLE_RATE

COEFFICIENTS = 60
_MEL_BANDS = 80
_WINDOW = round(0.04 * SAMPLE_RATE)
_HOP = _WINDOW // 2
_FRAMES_PER_CLIP = round(CLIP_S * SAMPLE_RATE / _HOP)
_SLOPE_FRAMES = 9


class Mfcc(Encoder):
    modality = "sound"
    version = 2
    needs_sound, needs_source = True, False

    def identity(self) -> object:
        return "", 1

    def compute(self, video: Video) -> Floats:
        return mfcc_by_clip(video.sound, video.clips)


def mfcc_by_clip(sound: Floats, clips: int) -> Floats:
    """Each clip's mean [clips, 180], from mono sound. Where the sound ends early, silence follows."""
    from scipy.fft import dct
    from scipy.signal import savgol_filter

    samples = clips * _FRAMES_PER_CLIP * _HOP
    heard = sound[:samples]
    cepstra = dct(_log_mel(np.pad(heard, (0, samples - len(heard)))), norm="ortho")[:-1, :COEFFICIENTS]
    derivatives = [savgol_filter(cepstra, _SLOPE_FRAMES, order, deriv=order, axis=0) for order in (1, 2)]
    return np.hstack([cepstra, *derivatives]).reshape(clips, _FRAMES_PER_CLIP, -1).mean(1)


def _log_mel(sound: Floats) -> Floats:
    """Decibels [frames, bands]. Frames are centred on every hop, the very end included."""
    from transformers.audio_utils import mel_filter_bank, spectrogram, window_function

    bands = mel_filter_bank(_WINDOW // 2 + 1, _MEL_BANDS, 0, SAMPLE_RATE / 2, SAMPLE_RATE, "slaney", "slaney")
    window = window_function(_WINDOW)
    return spectrogram(sound, window, _WINDOW, _HOP, power=2, mel_filters=bands, log_mel="dB").T
