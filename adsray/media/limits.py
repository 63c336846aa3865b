"""The most that adsray reads. Each limit is far above real ads."""

from adsray.core.errors import VideoError

MAX_BYTES = 8 * 2**30
"""About five minutes of a 1080p ProRes 422 HQ master."""
MAX_DURATION_S = 30 * 60
MAX_SIDE = 8192
MAX_STILL_PIXELS = 80_000_000
MAX_FRAMES = 120 * MAX_DURATION_S


def check_size(size_bytes: int) -> None:
    if size_bytes == 0:
        raise VideoError("empty_file", "the file is empty (0 bytes)")
    if size_bytes > MAX_BYTES:
        sizes = f"{size_bytes:,} bytes; the limit is {MAX_BYTES:,} ({MAX_BYTES / 2**30:g} GiB)"
        raise VideoError("too_large", f"the file has {sizes}")


def check_picture(width: int, height: int) -> None:
    if max(width, height) > MAX_SIDE:
        raise VideoError("too_large", f"the picture is {width} × {height}; the limit is {MAX_SIDE} a side")


def too_many_pixels() -> VideoError:
    return VideoError("too_large", f"the picture has over the limit of {MAX_STILL_PIXELS:,} pixels")


def check_length(duration_s: float, frames: int) -> None:
    if duration_s > MAX_DURATION_S:
        raise VideoError("too_long", f"the video lasts over the limit of {MAX_DURATION_S / 60:g} minutes")
    if frames > MAX_FRAMES:
        raise VideoError("too_long", f"the video has over the limit of {MAX_FRAMES:,} frames")
