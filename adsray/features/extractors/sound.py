"""Encodes the sound of each clip, with a Whisper encoder or as MFCCs."""

from typing import Any

import numpy as np

from adsray.core.arrays import Floats
from adsray.core.errors import AdsrayError
from adsray.core.time import CLIP_S
from adsray.features.extractors.mel import Mel
from adsray.features.recipe import PinnedEncoder
from adsray.features.runtime import Runtime
from adsray.features.runtime.cpu import Network
from adsray.features.runtime.hub import model_settings
from adsray.media.types import SAMPLE_RATE


class SoundEncoder:
    def __init__(self, encoder: PinnedEncoder, runtime: Runtime) -> None:
        def build() -> Any:
            from adsray.features.extractors.networks import SoundNetwork

            return SoundNetwork(encoder.source, round(self._mel.samples / SAMPLE_RATE / CLIP_S))

        self._mel = whisper_mel(encoder.source)
        example = np.zeros((1, *self._mel.shape), np.float32)
        self._submit = runtime.load(Network(encoder.source, encoder.key, build, [example], allow_int8=True))

    def encode(self, sound: Floats, clips: int) -> Floats:
        """Whisper hears windows of 30 s. It pads the last one with silence."""
        window = self._mel.samples
        windows = [
            self._submit(self._mel(sound[start : start + window])[None])
            for start in range(0, int(clips * CLIP_S * SAMPLE_RATE), window)
        ]
        return np.concatenate([each.result()[0] for each in windows])[:clips]


def whisper_mel(source: str) -> Mel:
    if model_settings(source, "config.json").get("model_type") != "whisper":
        raise AdsrayError(f"{source} is not a Whisper model, which a sound encoder has to be")
    given = model_settings(source, "preprocessor_config.json")
    return Mel(
        bands=given.get("feature_size", 80),
        window=given.get("n_fft", 400),
        hop=given.get("hop_length", 160),
        seconds=given.get("chunk_length", 30),
    )


class MfccEncoder:
    def __init__(self, encoder: PinnedEncoder, runtime: Runtime) -> None:
        from adsray.features.extractors.mfcc import mfcc_by_clip

        self.encode = mfcc_by_clip
