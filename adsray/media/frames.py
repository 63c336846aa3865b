"""Every frame of a track, whole, with the time at which a player presents it."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any, NamedTuple

import av
from av.container import InputContainer

from adsray.core.errors import VideoError
from adsray.media import limits
from adsray.media.container import Track, is_broadcast, read_packets

_RAGGED_FRAMES = 3
"""How many frames may follow a stream's broken last one: decoders reorder."""
_STEP_BACK_S = 0.5
_LEAP_S = 10
"""A clock that goes further back, or in a broadcast further on, was reset. FFmpeg's own limit is the same."""


class Frame(NamedTuple):
    """Times are on the file's own clock, which need not start at 0."""

    image: av.VideoFrame
    start_s: Fraction
    duration_s: Fraction


class Clock:
    """Makes timestamps increase where they are missing, repeat, or start again in a spliced stream."""

    def __init__(self, container: InputContainer) -> None:
        self._may_leap = is_broadcast(container)
        self._offset_s = Fraction()
        self._last: tuple[Fraction, Fraction] | None = None

    def place(self, frame: av.VideoFrame | av.AudioFrame, duration_s: Fraction) -> Fraction:
        stamp_s = None if frame.pts is None or not frame.time_base else frame.pts * frame.time_base
        start_s = self._mend(stamp_s, *self._last) if self._last else stamp_s or Fraction()
        self._last = start_s, start_s + duration_s
        return start_s

    def _mend(self, stamp_s: Fraction | None, last_s: Fraction, due_s: Fraction) -> Fraction:
        if stamp_s is None:
            return due_s
        start_s = stamp_s + self._offset_s
        if start_s < last_s - _STEP_BACK_S or (self._may_leap and start_s > due_s + _LEAP_S):
            self._offset_s = due_s - stamp_s
            return due_s
        # A short step lets the next true timestamp take over again.
        return start_s if start_s > last_s else last_s + Fraction(1, 1000)


def decode_whole(container: InputContainer, track: Track, *, ragged_ends: bool) -> Iterator[Any]:
    """A track's frames, or an error where a player would hide damage.

    With `ragged_ends`, the track may begin and end with part of a frame.
    """
    count = 0
    damaged_at = None
    for frame in _frames_or_gaps(container, track):
        is_damaged = frame is None or frame.is_corrupt
        if is_damaged and damaged_at is None and (count or not ragged_ends):
            damaged_at = count
        if damaged_at is not None and (not ragged_ends or count > damaged_at + _RAGGED_FRAMES):
            raise VideoError("unreadable", f"the {track.type} track is damaged after {damaged_at} frames")
        if frame is not None:
            yield frame
        count += frame is not None or count > 0


def _frames_or_gaps(container: InputContainer, track: Track) -> Iterator[Any]:
    for packet in read_packets(container, track):
        # An empty packet that is not the last repeats a frame, and would end the decoder.
        if packet.size or packet.dts is None:
            try:
                yield from packet.decode()
            except av.FFmpegError:
                yield None


def video_frames(container: InputContainer, track: av.VideoStream, threads: int) -> Iterator[Frame]:
    track.thread_count = threads
    track.thread_type = "AUTO"
    clock = Clock(container)
    for image in decode_whole(container, track, ragged_ends=is_broadcast(container)):
        limits.check_picture(image.width, image.height)
        if container.format.name == "avi":  # It stores no presentation times, and FFmpeg guesses them badly.
            image.pts = image.dts
        duration_s = image.duration * (track.time_base or Fraction()) or _usual_duration_s(track)
        yield Frame(image, clock.place(image, duration_s), duration_s)


def end_s(container: InputContainer, track: av.VideoStream, last: Frame) -> Fraction:
    """When the last frame goes. Reordering can give it a longer frame's duration, past the track's end."""
    if track.duration is None or track.time_base is None or is_broadcast(container):
        return last.start_s + last.duration_s
    left_s = ((track.start_time or 0) + track.duration) * track.time_base - last.start_s
    return last.start_s + min(last.duration_s, max(left_s, _usual_duration_s(track)))


def _usual_duration_s(track: av.VideoStream) -> Fraction:
    return 1 / Fraction(track.guessed_rate or 25)
