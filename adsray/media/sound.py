"""A video's sound as one channel, on the clock of its pictures."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import cast

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition
from numpy.typing import NDArray

from adsray.core.arrays import Floats
from adsray.core.errors import VideoError
from adsray.media.container import Clock, decode_whole, open_container, sound_tracks, tag

Channel = NDArray[np.int16]

_JITTER_S = 0.05
"""Timestamps are rounded. A piece this near to its predecessor's end follows on without a click."""
_SILENT_PEAK = 2**15 // 1000
"""-60 dB of full scale, which leaves room for dither."""
_POLARITY_S = 0.5
_COMMENTARY = Disposition.comment | Disposition.visual_impaired | Disposition.descriptions


def read_sound(path: Path, *, origin_s: float, duration_s: float, rate: int) -> Floats:
    """Mono samples from `origin_s` on the file's clock, with zeros where there is no sound.

    They are those of the main mix, or of the next one if that is silent.
    """
    count = round(duration_s * rate)
    with open_container(path) as container:
        mixes = _mixes(sound_tracks(container))
    for indices in mixes:
        channels = [channel for index in indices for channel in _channels(path, index, origin_s, count, rate)]
        if heard := [channel for channel in channels if channel.max() > _SILENT_PEAK]:
            return _mix_down(heard, round(_POLARITY_S * rate))
    return np.zeros(count, np.float32)


def _mixes(tracks: list[av.AudioStream]) -> list[list[int]]:
    """The tracks that play together. A master has a mono track for each channel; any other is a whole mix."""
    mixes: dict[int | str, list[int]] = {}
    for track in tracks:
        is_channel = track.channels == 1 and not track.disposition & _COMMENTARY
        mixes.setdefault(tag(track, "language") if is_channel else track.index, []).append(track.index)
    return list(mixes.values())


def _mix_down(channels: list[Channel], block: int) -> Floats:
    """Their mean, with a channel inverted wherever it would cancel the others."""
    mix = channels[0].astype(np.float32)
    for channel in channels[1:]:
        for start in range(0, len(mix), block):
            so_far, added = mix[start : start + block], channel[start : start + block].astype(np.float32)
            cancels = so_far @ added < -(so_far @ so_far + added @ added) / 4
            so_far += -added if cancels else added
    return mix / (len(channels) * 2**15)


def _channels(path: Path, index: int, origin_s: float, count: int, rate: int) -> Iterable[Channel]:
    sound, end = None, 0
    with open_container(path) as container:
        track = cast("av.AudioStream", container.streams[index])
        for start_s, samples in _pieces(container, track, rate):
            start = round((start_s - origin_s) * rate)
            if sound is None:
                sound = np.zeros((count, samples.shape[1]), np.int16)
            elif abs(start - end) < _JITTER_S * rate:
                start = end
            if start >= count:
                break
            end = start + len(samples)
            if end > 0:
                sound[max(start, 0) : end] = samples[max(-start, 0) : count - start]
    return sound.T if sound is not None and count else []


def _pieces(container: InputContainer, track: av.AudioStream, rate: int) -> Iterator[tuple[float, Channel]]:
    """Each one's start, and its [samples, channels]."""
    clock = Clock(container)
    try:
        for piece in _resampled(decode_whole(container, track, ragged_ends=True), rate):
            samples = np.asarray(piece.to_ndarray(), np.int16).reshape(piece.samples, -1)
            yield clock.place(piece, piece.samples / rate), samples
    except av.FFmpegError as error:
        raise VideoError("unsupported_codec", "the audio track cannot be mixed down to mono") from error


def _resampled(pieces: Iterable[av.AudioFrame], rate: int) -> Iterator[av.AudioFrame]:
    """Surround becomes stereo. Channels without a stated position, as in "8 channels", stay apart."""
    layout = None
    # A broadcast may go from stereo to 5.1 midway, and a resampler takes one kind only.
    for (_, name, _), alike in groupby(pieces, lambda each: (each.format.name, each.layout.name, each.rate)):
        layout = layout or (name if name == "mono" or name.endswith(" channels") else "stereo")
        # Only for integer samples does FFmpeg scale the mix so that it cannot clip.
        resampler = av.AudioResampler("s16", layout, rate)
        for piece in alike:
            yield from resampler.resample(piece)
        yield from resampler.resample(None)
