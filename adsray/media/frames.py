"""Every frame of a video track, with the time at which a player shows it."""

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import av

from adsray.core.errors import VideoError


class Frame(NamedTuple):
    """Times are on the file's own clock, which need not start at 0."""

    image: av.VideoFrame
    start_s: Fraction
    duration_s: Fraction


def decode_frames(track: av.VideoStream, threads: int) -> Iterator[Frame]:
    track.thread_count = threads
    track.thread_type = "AUTO"
    usual_s = 1 / Fraction(track.guessed_rate or 25)
    last = None
    try:
        for image in track.container.decode(track):
            duration_s = image.duration * track.time_base or usual_s
            start_s = (image.pts or 0) * track.time_base
            if last and start_s <= last.start_s:
                start_s = last.start_s + last.duration_s
            last = Frame(image, start_s, duration_s)
            yield last
    except av.FFmpegError as error:
        raise VideoError("unreadable", "the video is damaged") from error
