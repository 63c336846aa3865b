"""One decoding pass over a video: its pictures, then its timeline and sound."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np

from adsray.core.arrays import Floats
from adsray.core.errors import VideoError
from adsray.media import limits
from adsray.media.container import open_container, video_track
from adsray.media.decord_reader import DecordPictures
from adsray.media.frames import Frame, end_s, video_frames
from adsray.media.pictures import Screen
from adsray.media.shots import find_shot_changes
from adsray.media.sound import read_sound
from adsray.media.stills import Still, read_still
from adsray.media.survey import check_file, survey
from adsray.media.thumbnails import Album
from adsray.media.timeline import Timeline
from adsray.media.types import Reader, ShownFrame


class VideoPass:
    """Exhaust `frames()`, then ask for `timeline()` and `sound()`. Any step may raise VideoError.

    A still picture is a video of no length, with one picture and no sound.
    """

    def __init__(self, path: Path, *, reader: Reader = "pyav", threads: int = 1) -> None:
        self._path = path
        self._reader = reader
        self._threads = threads
        self._opened = ExitStack()
        self._decord: DecordPictures | None = None
        self._album = Album()
        self._times_s: list[float] = []
        self._duration_s = 0.0

    def __enter__(self) -> Self | Still:
        check_file(self._path)
        if still := read_still(self._path):
            return still
        survey(self._path)
        with ExitStack() as stack:
            self._container = stack.enter_context(open_container(self._path))
            self._track = video_track(self._container)
            self._frames = video_frames(self._container, self._track, self._threads)
            first = next(self._frames, None)
            if first is None:
                raise VideoError("unreadable", "none of the video's frames can be decoded")
            self._first = first
            self._screen = Screen(first.image, self._track.sample_aspect_ratio)
            if self._reader == "decord":
                self._decord = DecordPictures(self._path, self._track, self._screen, self._threads)
            self._opened = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._decord = None
        self._opened.close()

    def frames(self) -> Iterator[ShownFrame]:
        before = shown = self._first
        for after in self._frames:
            yield self._record(before, shown, after, until_s=after.start_s)
            before, shown = shown, after
        yield self._record(before, shown, shown, until_s=end_s(self._container, self._track, shown))

    def timeline(self) -> Timeline:
        times_s = np.array(self._times_s)
        changes = find_shot_changes(self._album.thumbnails(), times_s)
        return Timeline(self._duration_s, *self._screen.size, times_s, changes.frame_change, changes.times_s)

    def sound(self) -> Floats:
        """Mono at SAMPLE_RATE, from the first frame shown to the end of the last."""
        return read_sound(self._path, origin_s=self._first.start_s, duration_s=self._duration_s)

    def _record(self, before: Frame, frame: Frame, after: Frame, *, until_s: float) -> ShownFrame:
        self._album.add(frame.image)
        self._times_s.append(self._duration_s)
        # Rounding keeps a frame that starts exactly at a clip's middle from missing it.
        self._duration_s = round(until_s - self._first.start_s, 6)
        limits.check_length(self._duration_s, len(self._times_s))
        if self._decord:
            render = self._decord.next(frame.image)
        else:
            render = partial(self._screen.show, before.image, frame.image, after.image)
        return ShownFrame(self._times_s[-1], self._duration_s, after is frame, render)
