"""An ad's key frames and playable copy: from the user's cache, or else decoded in a child process."""

import functools
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from adsray.core.errors import AdsrayError, VideoError
from adsray.core.results import Analysis
from adsray.core.sandbox import Sandbox
from adsray.core.storage import cache_folder, opened
from adsray.features.runtime.hub import keep_in_cache
from adsray.features.store.content import content_of, fetch
from adsray.media.playable import write_playable
from adsray.media.previews import previews

_CACHE = "previews-2"
"""A change in how pictures or copies are made raises the number."""


class Footage:
    """The file is fetched only for what the cache lacks. Any method may raise VideoError."""

    def __init__(self, ad: Analysis, sandbox: Sandbox, threads: int) -> None:
        self._ad = ad
        self._sandbox = sandbox
        self._threads = threads
        self._scratch = tempfile.TemporaryDirectory(prefix="adsray-")

    def pictures(self, times_s: Sequence[float], side: int) -> list[bytes]:
        names = {time_s: f"{time_s:.3f}-{side}.webp" for time_s in times_s}
        found = {time_s: self._cached(name) for time_s, name in names.items()}
        if missing := sorted(time_s for time_s, webp in found.items() if not webp):
            made = self._sandbox.stream(previews, self._file, missing, side, self._threads)
            for time_s, webp in zip(missing, made, strict=True):
                found[time_s] = self._keep(names[time_s], webp)
        return [found[time_s] for time_s in times_s]

    def playable_copy(self) -> bytes:
        target = Path(self._scratch.name, "copy.mp4")
        if cached := self._cached(target.name):
            return cached
        list(self._sandbox.stream(write_playable, self._file, target, self._ad.duration_s, self._threads))
        return self._keep(target.name, target.read_bytes())

    def close(self) -> None:
        self._scratch.cleanup()

    @functools.cached_property
    def _fetched(self) -> tuple[Path, str]:
        """The local file, and its content as a store names it."""
        if self._ad.source is None:
            raise VideoError("unavailable", "the results do not say where the file is")
        try:
            with opened(self._ad.source, "read") as (files, path):
                size = files.size(path)
        except AdsrayError as error:
            raise VideoError("unavailable", str(error)) from error
        file = fetch(self._ad.source, size, Path(self._scratch.name))
        return file, content_of(file)

    @property
    def _content(self) -> str:
        return self._ad.content or self._fetched[1]

    @property
    def _file(self) -> Path:
        file, content = self._fetched
        if content != self._content:
            raise VideoError("changed", "the file has changed since it was analysed")
        return file

    def _cached(self, name: str) -> bytes:
        with suppress(OSError):
            return self._in_cache(name).read_bytes()
        return b""

    def _keep(self, name: str, content: bytes) -> bytes:
        keep_in_cache(self._in_cache(name), content)
        return content

    def _in_cache(self, name: str) -> Path:
        return cache_folder() / _CACHE / self._content / name
