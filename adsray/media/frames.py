"""Every frame of a track, whole, with the time at which a player presents it."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import av
from av.container import InputContainer

from adsray.core.errors import VideoError
from adsray.media import limits
from adsray.media.container import Track, is_broadcast, read_packets

_RAGGED_FRAMES = 4
"""How near a ragged end a broken frame may be. It is more than one because decoders reorder."""
_STEP_BACK_S = 0.5
_LEAP_S = 10
"""A clock that goes further back, or in a broadcast further on, was reset. FFmpeg's own limit is the same."""


class Frame(NamedTuple):
    """Times are on the file's own clock, which need not start at 0."""

    image: av.VideoFrame
    start_s: float
    duration_s: float


class Clock:
    """Makes timestamps increase where they are missing, repeat, or start again in a spliced stream."""

    def __init__(self, container: InputContainer) -> None:
        self._may_leap = is_broadcast(container)
        self._offset_s = 0.0
        self._last: tuple[float, float] | None = None

    def place(self, frame: av.VideoFrame | av.AudioFrame, duration_s: float) -> float:
        start_s = self._mend(frame.time, *self._last) if self._last else frame.time or 0.0
        self._last = start_s, start_s + duration_s
        return start_s

    def _mend(self, stamp_s: float | None, last_s: float, due_s: float) -> float:
        if stamp_s is None:
            return due_s
        start_s = stamp_s + self._offset_s
        if start_s < last_s - _STEP_BACK_S or (self._may_leap and start_s > due_s + _LEAP_S):
            self._offset_s = due_s - stamp_s
            return due_s
        # A short step lets the next true timestamp take over again.
        return start_s if start_s > last_s else last_s + 0.001


def decode_whole(container: InputContainer, track: Track, *, ragged_ends: bool) -> Iterator[Any]:
    """A track's frames, or an error where a player would hide damage.

    With `ragged_ends`, the track may begin and end with part of a frame.
    """
    slack = _RAGGED_FRAMES if ragged_ends else 0
    last_tolerated = math.inf
    time_s = start_s = float((track.start_time or 0) * (track.time_base or 0))
    for index, frame in enumerate(_frames_or_gaps(container, track)):
        if (frame is None or frame.is_corrupt) and index >= slack:
            last_tolerated = min(last_tolerated, index + slack - 1)
        if index > last_tolerated:
            raise VideoError("unreadable", f"the {track.type} track is damaged near {time_s - start_s:.1f} s")
        if frame is not None:
            time_s = frame.time or time_s
            yield frame


def _frames_or_gaps(container: InputContainer, track: Track) -> Iterator[Any]:
    """None stands for a packet that cannot be decoded. In a broadcast, none can before the first keyframe."""
    has_begun = not is_broadcast(container)
    for packet in read_packets(container, track):
        has_begun |= packet.is_keyframe
        # An empty packet that is not the last repeats a frame, and would end the decoder.
        if packet.size or packet.dts is None:
            try:
                yield from packet.decode()
            except av.FFmpegError:
                if has_begun:
                    yield None


def video_frames(container: InputContainer, track: av.VideoStream, threads: int) -> Iterator[Frame]:
    track.thread_count = threads
    track.thread_type = "AUTO"
    clock = Clock(container)
    tick_s = float(track.time_base or 0)
    for image in decode_whole(container, track, ragged_ends=is_broadcast(container)):
        limits.check_picture(image.width, image.height)
        if container.format.name == "avi":  # It stores no presentation times, and FFmpeg guesses them badly.
            image.pts = image.dts
        duration_s = image.duration * tick_s or _usual_duration_s(track)
        yield Frame(image, clock.place(image, duration_s), duration_s)


def end_s(container: InputContainer, track: av.VideoStream, last: Frame) -> float:
    """When the last frame goes. Reordering can give it a longer frame's duration, past the track's end."""
    if track.duration is None or track.time_base is None or is_broadcast(container):
        return last.start_s + last.duration_s
    left_s = ((track.start_time or 0) + track.duration) * float(track.time_base) - last.start_s
    return last.start_s + min(last.duration_s, max(left_s, _usual_duration_s(track)))


def _usual_duration_s(track: av.VideoStream) -> float:
    return 1 / float(track.guessed_rate or 25)
