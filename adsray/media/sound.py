"""A video's sound, on the clock of its pictures."""

from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np

from adsray.core.arrays import Floats
from adsray.core.errors import VideoError
from adsray.media.container import open_container
from adsray.media.types import SAMPLE_RATE


def read_sound(path: Path, *, origin_s: float, duration_s: float) -> Floats:
    """Mono samples from `origin_s` on the file's clock, with zeros where there is no sound."""
    sound = np.zeros(round(duration_s * SAMPLE_RATE), np.float32)
    with open_container(path) as container:
        track = container.streams.best("audio")
        if track is None:
            return sound
        end = None
        try:
            for piece in _resampled(container.decode(track)):
                samples = piece.to_ndarray()[0]
                start = round(((piece.time or 0) - origin_s) * SAMPLE_RATE)
                if end is not None and start < end + 800:
                    start = end
                end = start + len(samples)
                if start >= len(sound):
                    break
                if end > 0:
                    sound[max(start, 0) : end] = samples[max(-start, 0) : len(sound) - start]
        except av.FFmpegError as error:
            raise VideoError("unreadable", "the sound is damaged") from error
    return sound


def _resampled(pieces: Iterator[av.AudioFrame]) -> Iterator[av.AudioFrame]:
    resampler = av.AudioResampler("flt", "mono", SAMPLE_RATE)
    for piece in pieces:
        yield from resampler.resample(piece)
    yield from resampler.resample(None)
