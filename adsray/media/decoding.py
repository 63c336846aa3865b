"""One decoding pass over a video or picture: its frames, then its timeline and sound."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import Self, cast

import av
import numpy as np
from av.container import InputContainer

from adsray.core.arrays import Floats
from adsray.core.errors import VideoError
from adsray.core.time import CLIP_RATE
from adsray.media import limits
from adsray.media.bars import WHOLE
from adsray.media.container import (
    Frame,
    decode_whole,
    open_container,
    start_timecode,
    video_frames,
    video_track,
)
from adsray.media.decord_reader import DecordReader
from adsray.media.images import image_frames, open_image, upright_size
from adsray.media.leader import find_ad
from adsray.media.pictures import Renderer
from adsray.media.probe import check_file, check_video
from adsray.media.shots import find_shot_changes, with_ad_ends
from adsray.media.sound import read_sound
from adsray.media.thumbnails import Thumbnailer, without_bars
from adsray.media.timeline import Timeline
from adsray.media.types import PICTURE_SIDE, SAMPLE_RATE, Reader, ShownFrame

_ROUNDING_S = 0.0005
"""Results give whole milliseconds, so a frame's time may be rounded down by this much."""


class Player:
    """Moves forward through a video. Its times are those of results: 0 is the first frame shown."""

    def __init__(
        self, path: Path, frames: Iterator[Frame], side: int, track: av.VideoStream | None = None
    ) -> None:
        """A still or animated picture has no `track`."""
        first = next(frames, None)
        if first is None:
            raise VideoError("unreadable", "none of the video's frames can be decoded")
        self.track = track
        self.renderer = Renderer(first.image, track.sample_aspect_ratio if track else None, side)
        self.size = self.renderer.size
        self.timecode: str | None = None
        self.sound_channels = 0
        self._path = path
        self._origin_s = first.start_s
        self._frames = frames
        self._before = self._shown = first
        self._next = next(frames, None)

    @property
    def image(self) -> av.VideoFrame:
        return self._shown.image

    @property
    def time_s(self) -> float:
        return self._shown.start_s - self._origin_s

    def frame(self) -> ShownFrame:
        shown, after = self._shown, self._next or self._shown
        end_s = after.start_s if self._next else shown.start_s + shown.duration_s
        render = partial(self.renderer.render, self._before.image, shown.image, after.image)
        # Rounding keeps a frame that starts exactly at a clip's middle from missing it.
        return ShownFrame(round(self.time_s, 6), round(end_s - self._origin_s, 6), after is shown, render)

    def sound(self, duration_s: float, rate: int) -> Floats:
        if self.track is None:
            return np.zeros(round(duration_s * rate), np.float32)
        return read_sound(self._path, origin_s=self._origin_s, duration_s=duration_s, rate=rate)

    def step(self) -> bool:
        """Go to the next frame, if there is one."""
        if self._next is None:
            return False
        self._before, self._shown, self._next = self._shown, self._next, next(self._frames, None)
        return True

    def go_to(self, time_s: float) -> None:
        due_s = self._origin_s + time_s + _ROUNDING_S
        self._skip_towards(due_s)
        while self._next and self._next.start_s <= due_s:
            self.step()

    def _skip_towards(self, due_s: float) -> None:
        """Only MP4 and MOV have a whole index and a clock that never jumps. The rest is decoded through."""
        track = self.track
        if track is None or self._next is None or "mov" not in track.container.format.name:
            return
        tick_s = float(track.time_base or 0)
        # The index gives times of decoding, and a frame is shown up to a few frames after that.
        lead_s = 0.1 + 4 * max(self._shown.duration_s, self._next.start_s - self._shown.start_s)
        found = track.index_entries.search_timestamp(int((due_s - lead_s) / tick_s))
        if found < 0 or track.index_entries[found].timestamp * tick_s <= self._next.start_s:
            return
        self._seek(track, due_s - lead_s)
        if self._next is None or self._next.start_s > due_s:  # Frames that last unusually long.
            self._seek(track, self._origin_s)

    def _seek(self, track: av.VideoStream, time_s: float) -> None:
        container = cast("InputContainer", track.container)
        container.seek(round(time_s / (track.time_base or 1)), stream=track)
        images = decode_whole(container, track, ragged_ends=True)
        self._frames = (Frame(image, image.time, self._shown.duration_s) for image in images)
        self._next = next(self._frames, None)


@contextmanager
def open_player(path: Path, side: int, threads: int) -> Iterator[Player]:
    """`side` is the longer side of its pictures, at most."""
    check_file(path)
    if image := open_image(path):
        with image:
            player = Player(path, image_frames(image), side)
            player.size = upright_size(image)
            yield player
        return
    check_video(path)
    with open_container(path) as container:
        track = video_track(container)
        player = Player(path, video_frames(container, track, threads), side, track)
        player.timecode = start_timecode(container, track)
        player.sound_channels = sum(
            each.channels for each in container.streams.audio if each.codec_context is not None
        )
        yield player


class VideoPass:
    """Exhaust `frames()`, then ask for `timeline()` and `sound()`. Any step may raise VideoError.

    A still picture is a video of no length, with one picture and no sound.
    """

    def __init__(self, path: Path, *, reader: Reader = "pyav", threads: int = 1) -> None:
        self._path = path
        self._reader = reader
        self._threads = threads
        self._decord: DecordReader | None = None
        self._thumbnailer = Thumbnailer()
        self._times_s: list[float] = []
        self._duration_s = 0.0

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            player = self._player = stack.enter_context(open_player(self._path, PICTURE_SIDE, self._threads))
            if self._reader == "decord" and player.track:
                self._decord = DecordReader(self._path, player.track, player.renderer, self._threads)
            self._opened = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._decord = None
        self._opened.close()

    def frames(self) -> Iterator[ShownFrame]:
        player, crop = self._player, WHOLE
        while True:
            frame = player.frame()
            render = self._decord.next(player.image) if self._decord else frame.render
            frame = ShownFrame(frame.start_s, frame.end_s, frame.is_last, render, crop)
            self._thumbnailer.add(player.image)
            self._times_s.append(frame.start_s)
            self._duration_s = frame.end_s
            limits.check_length(self._duration_s, len(self._times_s))
            yield frame
            # Always from these frames, so that a frame's content does not depend on which were looked at.
            if frame.samples(CLIP_RATE):
                crop = frame.crop
            if not player.step():
                return

    def timeline(self) -> Timeline:
        player, times_s, thumbnails = self._player, np.array(self._times_s), self._thumbnailer.thumbnails()
        cropped = without_bars(thumbnails, player.image.width, player.image.height)
        changes = find_shot_changes(cropped, times_s, self._duration_s)
        first, end = find_ad(thumbnails, np.append(times_s, self._duration_s), changes.starts, self.sound)
        starts, change = with_ad_ends(changes, cropped, times_s, first, end)
        return Timeline(
            self._duration_s,
            *player.size,
            times_s,
            change,
            times_s[starts],
            ad_start_s=self._times_s[first],
            ad_end_s=self._times_s[end] if end < len(times_s) else None,
            timecode=player.timecode,
            sound_channels=player.sound_channels,
        )

    def sound(self) -> Floats:
        """Mono at SAMPLE_RATE, from the first frame shown to the end of the last."""
        return self._sound

    @cached_property
    def _sound(self) -> Floats:
        return self._player.sound(self._duration_s, SAMPLE_RATE)
