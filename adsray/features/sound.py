"""Encodes the sound of each clip, with a Whisper encoder or as MFCCs."""

import numpy as np

from adsray.core.arrays import Floats
from adsray.core.errors import AdsrayError
from adsray.core.time import CLIP_S
from adsray.features.hub import load_pretrained
from adsray.features.networks import SoundNetwork
from adsray.features.recipe import PinnedEncoder
from adsray.features.runtime import Runtime
from adsray.media.types import SAMPLE_RATE


class SoundEncoder:
    def __init__(self, encoder: PinnedEncoder, runtime: Runtime) -> None:
        if load_pretrained("AutoConfig", encoder.source).model_type != "whisper":
            raise AdsrayError(f"{encoder.source} is not a Whisper model, which a sound encoder has to be")
        self._mel = mel = load_pretrained("WhisperFeatureExtractor", encoder.source)
        clips = round(mel.chunk_length / CLIP_S)
        example = np.zeros((1, mel.feature_size, mel.nb_max_frames), np.float32)
        self._submit = runtime.load(
            encoder.key, lambda: SoundNetwork(encoder.source, clips), [example], allow_int8=True
        )

    def encode(self, sound: Floats, clips: int) -> Floats:
        """Whisper hears windows of 30 s. It pads the last one with silence."""
        window = self._mel.n_samples
        windows = [
            self._submit(self._spectrogram(sound[start : start + window]))
            for start in range(0, int(clips * CLIP_S * SAMPLE_RATE), window)
        ]
        return np.concatenate([each.result()[0] for each in windows])[:clips]

    def _spectrogram(self, sound: Floats) -> Floats:
        return self._mel(sound, sampling_rate=SAMPLE_RATE, return_tensors="np").input_features


class MfccEncoder:
    def __init__(self, encoder: PinnedEncoder, runtime: Runtime) -> None:
        from adsray.features.mfcc import mfcc_by_clip

        self.encode = mfcc_by_clip
