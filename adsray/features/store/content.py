"""A video's bytes, and the digest by which a store knows them under any name."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from adsray.core import storage
from adsray.core.errors import AdsrayError, VideoError
from adsray.core.outages import OutageError
from adsray.features.runtime.hub import file_digest
from adsray.media.limits import check_size


def fetch(address: str, size: int, scratch: Path) -> Path:
    """The video as a readable local file: itself, or a download in `scratch`."""
    if size:  # A broken link has none either, and only opening it tells it from an empty file.
        check_size(size)
    try:
        if storage.is_local(address):
            with storage.opened(address, "read") as (_, path), Path(path).open("rb"):
                return Path(path)
        storage.download(address, scratch / "video")
    except OutageError:
        raise
    except AdsrayError as error:
        raise VideoError("unavailable", str(error)) from error
    return scratch / "video"


def content_of(video: Path) -> str:
    try:
        return file_digest(video)[:32]
    except OSError as error:
        raise VideoError("unavailable", f"the file cannot be read: {error.strerror}") from error


@contextmanager
def unchanged(video: Path) -> Iterator[str]:
    """Gives the video's content, and refuses what was read inside if the file was written meanwhile."""

    def state() -> tuple[int, ...]:
        status = video.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns

    try:
        before, content = state(), content_of(video)
        yield content
        same = state() == before and content_of(video) == content
    except FileNotFoundError:
        same = False
    if not same:
        raise VideoError("changed", "the file changed while it was read. Try again")
