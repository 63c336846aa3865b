"""Everything that can be held against a file without decoding it. It takes milliseconds for an ad.

FFmpeg plays a cut-off file to the cut, and skips over holes in some formats, without an error.
So a file must hold all the bytes that its own structure promises.
"""

import math
import os
from pathlib import Path
from typing import BinaryIO

import av
from av.container import InputContainer

from adsray.core.errors import VideoError
from adsray.media import limits
from adsray.media.container import open_container, read_packets, video_track

_MP4_STARTS = (b"ftyp", b"moov", b"mdat", b"wide", b"free")
_MP4_ESSENTIALS = (b"moov", b"moof", b"mdat")
_MATROSKA_SEGMENT = b"\x18\x53\x80\x67"
_MATROSKA_CLUSTER = b"\x1f\x43\xb6\x75"
_FLV_TAGS = (8, 9, 15, 18)
_MPEG_CODE = b"\0\0\1"
_MPEG_PACK = _MPEG_CODE + b"\xba"
_ASF_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_TS_SYNC = 0x47
_TS_LAYOUTS = ((0, 188), (4, 192))
"""Where a packet's sync byte is, and the packet's length: plain, and as on camcorders and Blu-ray."""


def check_file(path: Path) -> None:
    """Refuse a file that cannot be opened, is empty or has too many bytes."""
    try:
        with path.open("rb") as file:
            limits.check_size(file.seek(0, os.SEEK_END))
    except OSError as error:
        raise VideoError("unreadable", f"the file cannot be read: {error.strerror}") from error


def check_video(path: Path) -> None:
    """Refuse a video that is cut off, without pictures or past a limit."""
    _check_structure(path)
    with open_container(path) as container:
        track = video_track(container)
        limits.check_picture(track.width, track.height)
        if "mov" in container.format.name:
            entries = (entry for stream in container.streams for entry in stream.index_entries)
            _require_bytes(max((entry.pos + entry.size for entry in entries), default=0), path.stat().st_size)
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


def _cut_off(detail: str) -> VideoError:
    return VideoError("truncated", f"the file is cut off: {detail}")


def _require_bytes(needed: int, size: int) -> None:
    if needed > size:
        raise _cut_off(f"it has {size:,} bytes and should have at least {needed:,}")


def _check_structure(path: Path) -> None:
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(1024)
        file.seek(0)
        if head[4:8] in _MP4_STARTS:
            _check_mp4(file, size)
        for start, check in _CHECKS.items():
            if head.startswith(start):
                check(file, size)
        for sync_at, length in _TS_LAYOUTS:
            if head[sync_at::length][:5] == bytes([_TS_SYNC] * 5):
                _check_transport_stream(file, size, sync_at, length)


def _hole(at: int) -> VideoError:
    return VideoError("unreadable", f"the file is damaged near byte {at:,}")


def _check_mp4(file: BinaryIO, size: int) -> None:
    """Only essential boxes count, as phones append data of their own."""
    at = 0
    in_fragments = False
    while at + 8 <= size:
        file.seek(at)
        header = file.read(16)
        length, name = int.from_bytes(header[:4]), header[4:8]
        if in_fragments and not name.isalnum():
            raise _hole(at)
        in_fragments = name == b"moof" or (in_fragments and name != b"mfra")
        if length == 1:
            length = int.from_bytes(header[8:])
        if name in _MP4_ESSENTIALS:
            _require_bytes(at + length, size)
        if length < 8:
            return
        at += length


def _check_avi(file: BinaryIO, size: int) -> None:
    while (header := file.read(8)).startswith(b"RIFF"):
        length = int.from_bytes(header[4:], "little", signed=True)
        if length <= 0:  # Written to a pipe, so the length was never filled in.
            return
        _require_bytes(file.seek(length, os.SEEK_CUR), size)


def _check_matroska(file: BinaryIO, size: int) -> None:
    """Step from element to element, down to each frame's block."""
    end = size
    while file.tell() < end:
        name, coded_length = _matroska_number(file), _matroska_number(file)
        largest = 2 ** (7 * len(coded_length)) - 1
        length = int.from_bytes(coded_length) & largest
        if length == largest:  # Recorded live, so the length is unknown.
            continue
        _require_bytes(file.tell() + length, size)
        if name == _MATROSKA_SEGMENT:
            end = file.tell() + length
        elif name != _MATROSKA_CLUSTER:
            file.seek(length, os.SEEK_CUR)


def _matroska_number(file: BinaryIO) -> bytes:
    """Its leading zero bits say how many more bytes it has."""
    first = file.read(1)
    if not first:
        raise _cut_off("it ends inside a header")
    if first == b"\0":
        raise _hole(file.tell())
    return first + file.read(8 - first[0].bit_length())


def _check_flv(file: BinaryIO, size: int) -> None:
    file.seek(13)
    while header := file.read(11):
        if header[0] not in _FLV_TAGS:
            raise _hole(file.tell())
        _require_bytes(file.seek(int.from_bytes(header[1:4]), os.SEEK_CUR), size)
        file.read(4)


def _check_asf(file: BinaryIO, size: int) -> None:
    _, _, properties = file.read(2**17).partition(_ASF_PROPERTIES)
    _require_bytes(int.from_bytes(properties[24:32], "little"), size)


def _check_ogg(file: BinaryIO, size: int) -> None:
    while header := file.read(27):
        if not header.startswith(b"OggS"):
            raise _hole(file.tell())
        _require_bytes(file.seek(sum(file.read(header[-1])), os.SEEK_CUR), size)


def _check_program_stream(file: BinaryIO, size: int) -> None:
    """It states no length, but its last pack should be whole."""
    tail_at = file.seek(max(0, size - 2**17))
    tail = file.read()
    at = tail.rfind(_MPEG_PACK)
    while at >= 0 and 0 <= (at := tail.find(_MPEG_CODE, at + 4)) <= len(tail) - 6:
        length = int.from_bytes(tail[at + 4 : at + 6])
        _require_bytes(tail_at + at + 6 + length, size)
        at += 2 + length


def _check_transport_stream(file: BinaryIO, size: int, sync_at: int, length: int) -> None:
    while packets := file.read(length * 8192):
        if set(packets[sync_at::length]) - {_TS_SYNC}:
            raise _hole(file.tell() - len(packets))
    _require_bytes(size + -size % length, size)


_CHECKS = {
    b"\x1a\x45\xdf\xa3": _check_matroska,
    b"RIFF": _check_avi,
    b"FLV": _check_flv,
    b"\x30\x26\xb2\x75": _check_asf,
    b"OggS": _check_ogg,
    _MPEG_PACK: _check_program_stream,
}
"""By the bytes that a file starts with."""
