"""Opening a file that may hold anything."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition

from adsray.core.errors import VideoError

# Formats that hold their own data, so no playlists. Sound formats are here to be refused by name.
_FORMATS = "mov,matroska,avi,mpeg,mpegts,mpegvideo,flv,asf,mxf,ogg,dv,gif,h264,hevc,mp3,wav,flac,aac"


@contextmanager
def open_container(path: Path) -> Iterator[InputContainer]:
    """FFmpeg gets this file's bytes and no protocol with which to reach any others."""
    with path.open("rb") as file:
        options = {"format_whitelist": _FORMATS, "protocol_whitelist": "none"}
        try:
            container = av.open(file, "r", container_options=options, metadata_errors="replace")
        except (av.FFmpegError, OSError) as error:
            raise VideoError("unreadable", "the file is damaged, or is not a video") from error
        with container:
            yield container


def video_track(container: InputContainer) -> av.VideoStream:
    """The track that a player would show. Cover art is not one."""
    tracks = [track for track in container.streams.video if not track.disposition & Disposition.attached_pic]
    if not tracks:
        content = "sound but " if container.streams.audio else ""
        raise VideoError("no_video_track", f"the file has {content}no video track")
    best = container.streams.best("video")
    track = next((track for track in tracks if track is best), tracks[0])
    if track.codec_context is None:
        raise VideoError("unsupported_codec", "the video's codec has no decoder")
    return track
