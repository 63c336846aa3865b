"""Opening a file that may hold anything, and choosing its tracks."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import av
from av.container import InputContainer
from av.format import Flags
from av.stream import Disposition, Stream

from adsray.core.errors import VideoError

Track = TypeVar("Track", av.VideoStream, av.AudioStream)

# Formats that hold their own data, so no playlists. Sound formats are here to be refused by name.
_FORMATS = "mov,matroska,avi,mpeg,mpegts,flv,asf,mxf,ogg,dv,mp3,wav,flac,aac"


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
    return _main_track(container, tracks)


def sound_track(container: InputContainer) -> av.AudioStream | None:
    return _main_track(container, container.streams.audio) if container.streams.audio else None


def _main_track(container: InputContainer, tracks: Sequence[Track]) -> Track:
    """The one that a player would choose, of those that can be decoded."""
    kind = tracks[0].type
    usable = [track for track in tracks if track.codec_context is not None]
    if not usable:
        raise VideoError("unsupported_codec", f"the {kind} track is in a codec that FFmpeg cannot decode")
    best = container.streams.best(kind)
    return next((track for track in usable if track is best), usable[0])
