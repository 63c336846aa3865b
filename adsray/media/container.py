"""Opening a file that may hold anything, choosing its tracks, and decoding them whole and on time."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import av
from av.container import InputContainer
from av.format import Flags
from av.stream import Disposition, Stream

from adsray.core.errors import VideoError
from adsray.media import limits
from adsray.media.types import PICTURE_SIDE

Track = TypeVar("Track", av.VideoStream, av.AudioStream)

# Formats that hold their own data, so no playlists. Sound formats are here to be refused by name.
_FORMATS = "mov,matroska,avi,mpeg,mpegts,flv,asf,mxf,ogg,dv,mp3,wav,flac,aac"
_RAGGED_FRAMES = 4
"""How near a ragged end a broken frame may be. It is more than one because decoders reorder."""
_STEP_BACK_S = 0.5
_LEAP_S = 10
"""A clock that goes further back, or in a broadcast further on, was reset. FFmpeg's own limit is the same."""
_ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}
"""FFmpeg's own decoders drop WebM's transparency."""


@contextmanager
def open_container(path: Path) -> Iterator[InputContainer]:
    """FFmpeg gets this file's bytes and no protocol with which to reach any others."""
    options = {"format_whitelist": _FORMATS, "protocol_whitelist": "none"}
    with path.open("rb") as file:
        try:
            container = av.open(file, "r", container_options=options, metadata_errors="replace")
        except (av.FFmpegError, OSError) as error:
            message = "the file is not a video in a known format, or its header is missing or damaged"
            raise VideoError("unreadable", message) from error
        with container:
            yield container


def read_packets(container: InputContainer, *tracks: Stream) -> Iterator["av.Packet[Any]"]:
    """The tracks' packets, and then an empty one for each to flush its decoder."""
    # Where a stream began in mid-file, PyAV fails on it after it has flushed all the others.
    with suppress(IndexError):
        yield from container.demux(*tracks)


def is_broadcast(container: InputContainer) -> bool:
    """Such a stream may start and stop in mid-frame, and its clock may jump."""
    return Flags.ts_discont in Flags(container.format.flags)


def video_track(container: InputContainer) -> av.VideoStream:
    """Cover art is not one."""
    tracks = [track for track in container.streams.video if not track.disposition & Disposition.attached_pic]
    if not tracks:
        content = "sound but " if container.streams.audio else ""
        raise VideoError("no_video_track", f"the file has {content}no video track")
    return _best_first(container, tracks)[0]


def sound_tracks(container: InputContainer) -> list[av.AudioStream]:
    return _best_first(container, container.streams.audio) if container.streams.audio else []


def _best_first(container: InputContainer, tracks: Sequence[Track]) -> list[Track]:
    """Those that can be decoded, starting with the one that a player would choose."""
    kind = tracks[0].type
    usable = [track for track in tracks if track.codec_context is not None]
    if not usable:
        raise VideoError("unsupported_codec", f"the {kind} track is in a codec that FFmpeg cannot decode")
    best = container.streams.best(kind)
    return sorted(usable, key=lambda track: track is not best)


def tag(holder: InputContainer | Stream, name: str) -> str:
    """Matroska writes the names in capitals."""
    return holder.metadata.get(name) or holder.metadata.get(name.upper(), "")


def start_timecode(container: InputContainer, track: av.VideoStream) -> str | None:
    """MOV states it for the video track or in a track of its own, and MXF for the file."""
    stated = [tag(track, "timecode"), tag(container, "timecode")]
    stated += [tag(stream, "timecode") for stream in container.streams]
    return next((code for code in stated if re.fullmatch(r"\d\d:\d\d:\d\d[:;]\d{2,3}", code)), None)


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
    decoder = _decoder(track)
    for packet in read_packets(container, track):
        has_begun |= packet.is_keyframe
        # An empty packet that is not the last repeats a frame, and would end the decoder.
        if packet.size or packet.dts is None:
            try:
                yield from decoder.decode(packet)
            except av.FFmpegError:
                if has_begun:
                    yield None


def _decoder(track: av.VideoStream | av.AudioStream) -> Any:
    own = track.codec_context
    if tag(track, "alpha_mode") != "1" or own.name not in _ALPHA_DECODERS:
        return own
    return av.CodecContext.create(_ALPHA_DECODERS[own.name], "r")


def video_frames(container: InputContainer, track: av.VideoStream, threads: int) -> Iterator[Frame]:
    track.thread_count = threads
    track.thread_type = "AUTO"
    if track.codec_context.name == "h264":
        # Deblocking is a fifth of the work. Scaling down hides the blocks, and on a frame that is no
        # reference for others they do not spread.
        is_scaled = max(track.width, track.height) >= 1.5 * PICTURE_SIDE
        track.codec_context.options = {"skip_loop_filter": "all" if is_scaled else "noref"}
    clock = Clock(container)
    tick_s = float(track.time_base or 0)
    usual_s = 1 / float(track.guessed_rate or 25)
    is_ragged = is_broadcast(container)
    end_s = (
        math.inf
        if is_ragged or track.duration is None
        else ((track.start_time or 0) + track.duration) * tick_s
    )
    is_avi = container.format.name == "avi"
    for image in decode_whole(container, track, ragged_ends=is_ragged):
        limits.check_picture(image.width, image.height)
        if is_avi:  # It stores no presentation times, and FFmpeg guesses them badly.
            image.pts = image.dts
        duration_s = image.duration * tick_s or usual_s
        start_s = clock.place(image, duration_s)
        # Reordering can give the last frame a longer one's duration, past the track's end.
        yield Frame(image, start_s, min(duration_s, max(end_s - start_s, usual_s)))
