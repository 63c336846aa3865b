"""One decoding pass over a video: its pictures, then its timeline and sound."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Self

import numpy as np

from adsray.core.arrays import Floats, Pixels
from adsray.core.errors import VideoError
from adsray.core.time import clip_count, clip_middle_s
from adsray.media import limits
from adsray.media.container import open_container, video_track
from adsray.media.frames import decode_frames
from adsray.media.pictures import Screen
from adsray.media.shots import find_shot_changes
from adsray.media.sound import read_sound
from adsray.media.thumbnails import Album
from adsray.media.timeline import Timeline
from adsray.media.types import Reader


class VideoPass:
    """Exhaust `pictures()`, then ask for `timeline()` and `sound()`. Any step may raise VideoError."""

    def __init__(self, path: Path, *, reader: Reader = "pyav", threads: int = 1) -> None:
        self._path = path
        self._reader = reader
        self._threads = threads
        self._thumbnails = Album()
        self._times_s: list[float] = []

    def __enter__(self) -> Self:
        limits.check_size(self._path.stat().st_size)
        with ExitStack() as stack:
            self._track = video_track(stack.enter_context(open_container(self._path)))
            self._opened = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._opened.close()

    def pictures(self) -> Iterator[Pixels]:
        """The frame on screen at the middle of each clip."""
        frames = decode_frames(self._track, self._threads)
        first = next(frames, None)
        if first is None:
            raise VideoError("no_video_track", "the video track has no frames")
        self._screen = Screen(first.image, self._track.sample_aspect_ratio)
        self._origin_s = float(first.start_s)
        self._times_s.append(0.0)
        self._thumbnails.add(first.image)
        before = shown = first
        clip = 0
        for frame in frames:
            time_s = float(frame.start_s - first.start_s)
            limits.check_length(time_s, len(self._times_s))
            self._times_s.append(time_s)
            self._thumbnails.add(frame.image)
            while clip_middle_s(clip) < time_s:
                yield self._screen.show(before.image, shown.image, frame.image)
                clip += 1
            before, shown = shown, frame
        self._duration_s = float(shown.start_s + shown.duration_s - first.start_s)
        for _ in range(clip, clip_count(self._duration_s)):
            yield self._screen.show(before.image, shown.image, shown.image)

    def timeline(self) -> Timeline:
        times_s = np.array(self._times_s)
        shot_changes_s, change = find_shot_changes(self._thumbnails.thumbnails(), times_s)
        return Timeline(
            self._duration_s, self._screen.width, self._screen.height, times_s, change, shot_changes_s
        )

    def sound(self) -> Floats:
        return read_sound(self._path, origin_s=self._origin_s, duration_s=self._duration_s)
