"""Whether a file holds all the bytes that its own structure promises.

FFmpeg plays a cut-off file to the cut, and skips over holes in some formats, without an error.
"""

import os
from pathlib import Path
from typing import BinaryIO

from adsray.core.errors import VideoError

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


def _cut_off(detail: str) -> VideoError:
    return VideoError("truncated", f"the file is cut off: {detail}")


def require_bytes(needed: int, size: int) -> None:
    if needed > size:
        raise _cut_off(f"it has {size:,} bytes and should have at least {needed:,}")


def check_framing(path: Path) -> None:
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
            require_bytes(at + length, size)
        if length < 8:
            return
        at += length


def _check_avi(file: BinaryIO, size: int) -> None:
    while (header := file.read(8)).startswith(b"RIFF"):
        length = int.from_bytes(header[4:], "little", signed=True)
        if length <= 0:  # Written to a pipe, so the length was never filled in.
            return
        require_bytes(file.seek(length, os.SEEK_CUR), size)


def _check_matroska(file: BinaryIO, size: int) -> None:
    """Step from element to element, down to each frame's block."""
    end = size
    while file.tell() < end:
        name, coded_length = _matroska_number(file), _matroska_number(file)
        largest = 2 ** (7 * len(coded_length)) - 1
        length = int.from_bytes(coded_length) & largest
        if length == largest:  # Recorded live, so the length is unknown.
            continue
        require_bytes(file.tell() + length, size)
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
        require_bytes(file.seek(int.from_bytes(header[1:4]), os.SEEK_CUR), size)
        file.read(4)


def _check_asf(file: BinaryIO, size: int) -> None:
    _, _, properties = file.read(2**17).partition(_ASF_PROPERTIES)
    require_bytes(int.from_bytes(properties[24:32], "little"), size)


def _check_ogg(file: BinaryIO, size: int) -> None:
    while header := file.read(27):
        if not header.startswith(b"OggS"):
            raise _hole(file.tell())
        require_bytes(file.seek(sum(file.read(header[-1])), os.SEEK_CUR), size)


def _check_program_stream(file: BinaryIO, size: int) -> None:
    """It states no length, but its last pack should be whole."""
    tail_at = file.seek(max(0, size - 2**17))
    tail = file.read()
    at = tail.rfind(_MPEG_PACK)
    while at >= 0 and 0 <= (at := tail.find(_MPEG_CODE, at + 4)) <= len(tail) - 6:
        length = int.from_bytes(tail[at + 4 : at + 6])
        require_bytes(tail_at + at + 6 + length, size)
        at += 2 + length


def _check_transport_stream(file: BinaryIO, size: int, sync_at: int, length: int) -> None:
    while packets := file.read(length * 8192):
        if set(packets[sync_at::length]) - {_TS_SYNC}:
            raise _hole(file.tell() - len(packets))
    require_bytes(size + -size % length, size)


_CHECKS = {
    b"\x1a\x45\xdf\xa3": _check_matroska,
    b"RIFF": _check_avi,
    b"FLV": _check_flv,
    b"\x30\x26\xb2\x75": _check_asf,
    b"OggS": _check_ogg,
    _MPEG_PACK: _check_program_stream,
}
"""By the bytes that a file starts with."""
