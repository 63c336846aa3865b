"""Everything that can be held against a file without decoding it. It takes milliseconds for an ad."""

import math
import os
from pathlib import Path

import av
from av.container import InputContainer

from adsray.core.errors import VideoError
from adsray.media import limits
from adsray.media.container import open_container, read_packets, video_track
from adsray.media.framing import check_framing, require_bytes


def check_file(path: Path) -> None:
    """Refuse a file that cannot be opened, is empty or has too many bytes."""
    try:
        with path.open("rb") as file:
            limits.check_size(file.seek(0, os.SEEK_END))
    except OSError as error:
        raise VideoError("unreadable", f"the file cannot be read: {error.strerror}") from error


def survey(path: Path) -> None:
    """Refuse a video that is cut off, without pictures or past a limit."""
    check_framing(path)
    with open_container(path) as container:
        track = video_track(container)
        limits.check_picture(track.width, track.height)
        if "mov" in container.format.name:
            entries = (entry for stream in container.streams for entry in stream.index_entries)
            require_bytes(max((entry.pos + entry.size for entry in entries), default=0), path.stat().st_size)
        try:
            _check_packets(container, track)
        except (av.FFmpegError, OSError) as error:
            raise VideoError("unreadable", "the file is damaged: its packets cannot be read") from error


def _check_packets(container: InputContainer, track: av.VideoStream) -> None:
    """Headers misstate durations, so the length is taken from the packets."""
    promised = _frames_promised(container, track)
    frames = 0
    first_s, summed_s = math.inf, 0.0
    tick_s = float(track.time_base or 0)
    for packet in read_packets(container, track):
        if packet.size and not packet.is_discard:
            start_s = (packet.pts or packet.dts or 0) * tick_s
            frames += 1
            first_s = min(first_s, start_s)
            summed_s += (packet.duration or 0) * tick_s
            # A clock that jumps inflates the one, and false frame durations the other.
            limits.check_length(min(start_s - first_s, summed_s), frames)
    if frames < promised:
        raise VideoError("truncated", f"the file is cut off or damaged: it has {frames} of {promised} frames")
    if not frames:
        raise VideoError("no_video_track", "the video track has no frames")


def _frames_promised(container: InputContainer, track: av.VideoStream) -> int:
    """Only these formats count truly. FFmpeg skips what it cannot read of them."""
    if container.format.name == "avi":
        return sum(entry.size > 0 for entry in track.index_entries)
    return (track.duration or 0) if container.format.name == "mxf" else 0
