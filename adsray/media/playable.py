"""A small copy of a video that every browser plays: H.264 and AAC in MP4, upright, on the results' clock."""

import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np
from av.container import OutputContainer
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from adsray.core.arrays import Floats, Pixels
from adsray.media.decoding import Player, open_player

MOST_BYTES = 14_000_000
_TICK = Fraction(1, 1000)
"""Results give milliseconds too, so a shot's start finds exactly its first frame."""
_BT709 = 1


class Quality(NamedTuple):
    side: int
    most_fps: int
    video_bit_rate: int
    sample_rate: int
    sound_bit_rate: int

    @classmethod
    def for_length(cls, duration_s: float) -> "Quality":
        # The rest is for the index and the encoders' overshoot.
        bit_rate = int(min(0.85 * 8 * MOST_BYTES / duration_s, 1_500_000))
        side = 16 * int(min(640, 1.1 * math.sqrt(bit_rate)) / 16)
        if bit_rate > 300_000:
            return cls(side, 60, bit_rate - 56_000, 32_000, 56_000)
        return cls(side, 15, bit_rate - 20_000, 16_000, 20_000)


def write_playable(path: Path, target: Path, duration_s: float, threads: int) -> Iterator[float]:
    """Yields the time reached, so that a watcher can tell long work from a decoder that hangs."""
    quality = Quality.for_length(duration_s)
    with (
        open_player(path, quality.side, threads) as player,
        av.open(target, "w", "mp4", container_options={"movflags": "+faststart"}) as output,
    ):
        video = _video_track(output, player.frame().picture, quality, threads)
        sound = player.sound(duration_s, quality.sample_rate)
        packets = _sound_packets(output, sound, quality) if sound.any() else []
        pictures = []
        for frame in _frames(player, video, quality.most_fps):
            pictures += video.encode(frame)
            yield player.time_s
        packets += _lasting_until(pictures + video.encode(None), duration_s)
        output.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))


def _video_track(output: OutputContainer, picture: Pixels, quality: Quality, threads: int) -> av.VideoStream:
    options = {"preset": "veryfast", "profile": "main", "level": "4.0", "crf": "26", "g": "120"}
    limits = {"maxrate": str(quality.video_bit_rate), "bufsize": str(2 * quality.video_bit_rate)}
    track = output.add_stream("libx264", min(quality.most_fps, 30), options | limits, time_base=_TICK)
    track.height, track.width = (side + side % 2 for side in picture.shape[:2])
    context = track.codec_context
    context.time_base, context.thread_count = _TICK, threads
    context.max_b_frames = 0  # Packets then come in the order shown, so each lasts until the next.
    context.colorspace = context.color_primaries = context.color_trc = _BT709
    context.color_range = ColorRange.MPEG
    return track


def _frames(player: Player, track: av.VideoStream, most_fps: int) -> Iterator[av.VideoFrame]:
    reformatter = VideoReformatter()
    last_slot = -1
    while True:
        # The half keeps rounded timestamps at exactly this rate from sharing a slot.
        if (slot := int(player.time_s * most_fps + 0.5)) > last_slot:
            frame = reformatter.reformat(
                av.VideoFrame.from_ndarray(player.frame().picture, "rgb24"),
                *(track.width, track.height, "yuv420p"),
                dst_colorspace=Colorspace.ITU709,
                dst_color_range=ColorRange.MPEG,
                threads=1,
            )
            frame.pts, frame.time_base, last_slot = round(player.time_s / _TICK), _TICK, slot
            yield frame
        if not player.step():
            return


def _lasting_until(packets: list[Any], duration_s: float) -> list[Any]:
    ends = pairwise([*(packet.pts for packet in packets), round(duration_s / _TICK)])
    for packet, (start, end) in zip(packets, ends, strict=True):
        packet.duration = max(end - start, 1)
    return packets


def _sound_packets(output: OutputContainer, sound: Floats, quality: Quality) -> list[Any]:
    options = {"aac_coder": "fast"}
    track = output.add_stream("aac", quality.sample_rate, options, layout="mono")
    track.bit_rate = quality.sound_bit_rate
    frame = av.AudioFrame.from_ndarray(np.asarray(sound, np.float32)[None], "fltp", "mono")
    frame.rate, frame.time_base, frame.pts = quality.sample_rate, Fraction(1, quality.sample_rate), 0
    return track.encode(frame) + track.encode(None)
