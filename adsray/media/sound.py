"""A video's sound, on the clock of its pictures."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

import av
import numpy as np

from adsray.core.arrays import Floats
from adsray.core.errors import VideoError
from adsray.media.container import open_container, sound_track
from adsray.media.frames import Clock, decode_whole
from adsray.media.types import SAMPLE_RATE

_JITTER_S = 0.05
"""Timestamps are rounded. A piece this near to its predecessor's end follows on without a click."""


def read_sound(path: Path, *, origin_s: float, duration_s: float, rate: int = SAMPLE_RATE) -> Floats:
    """Mono samples from `origin_s` on the file's clock, with zeros where there is no sound."""
    sound = np.zeros(round(duration_s * rate), np.float32)
    end = None
    for start_s, samples in _pieces(path, rate):
        start = round((start_s - origin_s) * rate)
        if end is not None and abs(start - end) < _JITTER_S * rate:
            start = end
        if start >= len(sound):
            break
        end = start + len(samples)
        if end > 0:
            sound[max(start, 0) : end] = samples[max(-start, 0) : len(sound) - start]
    return sound


def _pieces(path: Path, rate: int) -> Iterator[tuple[float, Floats]]:
    with open_container(path) as container:
        track = sound_track(container)
        if track is None:
            return
        clock = Clock(container)
        try:
            for piece in _resampled(decode_whole(container, track, ragged_ends=True), rate):
                yield clock.place(piece, piece.samples / rate), piece.to_ndarray()[0] / 2**15
        except av.FFmpegError as error:
            raise VideoError("unsupported_codec", "the audio track cannot be mixed down to mono") from error


def _resampled(pieces: Iterable[av.AudioFrame], rate: int) -> Iterator[av.AudioFrame]:
    # A broadcast may go from stereo to 5.1 midway, and a resampler takes one kind only.
    for _, alike in groupby(pieces, lambda piece: (piece.format.name, piece.layout.name, piece.rate)):
        # Only for integer samples does FFmpeg scale the mix so that it cannot clip.
        resampler = av.AudioResampler("s16", "mono", rate)
        for piece in alike:
            yield from resampler.resample(piece)
        yield from resampler.resample(None)
