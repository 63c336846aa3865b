"""Small pictures of chosen moments, for people to look at."""

import io
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import av
from PIL import Image

from adsray.core.arrays import Pixels
from adsray.core.errors import VideoError
from adsray.media.container import open_container, video_track
from adsray.media.frames import Frame, decode_whole, video_frames
from adsray.media.pictures import Screen
from adsray.media.stills import read_still
from adsray.media.survey import check_file, survey

_ROUNDING_S = 0.0005
"""Results give whole milliseconds, so a frame's time may be rounded down by this much."""


class Player:
    """Moves forward through a video. Its times are those of results: 0 is the first frame shown."""

    def __init__(self, track: av.VideoStream, side: int, threads: int) -> None:
        self._track = track
        self._container: av.container.InputContainer = track.container  # type: ignore[assignment]
        self._frames = video_frames(self._container, track, threads)
        first = next(self._frames, None)
        if first is None:
            raise VideoError("unreadable", "none of the video's frames can be decoded")
        self.origin_s = first.start_s
        self._screen = Screen(first.image, track.sample_aspect_ratio, side)
        self._before = self._shown = first
        self._next = next(self._frames, None)

    @property
    def time_s(self) -> float:
        return self._shown.start_s - self.origin_s

    def picture(self) -> Pixels:
        return self._screen.show(self._before.image, self._shown.image, (self._next or self._shown).image)

    def step(self) -> bool:
        """Go to the next frame, if there is one."""
        if self._next is None:
            return False
        self._before, self._shown, self._next = self._shown, self._next, next(self._frames, None)
        return True

    def go_to(self, time_s: float) -> None:
        due_s = self.origin_s + time_s + _ROUNDING_S
        self._skip_towards(due_s)
        while self._next and self._next.start_s <= due_s:
            self.step()

    def _skip_towards(self, due_s: float) -> None:
        """Only MP4 and MOV have a whole index and a clock that never jumps. The rest is decoded through."""
        if self._next is None or "mov" not in self._container.format.name:
            return
        tick_s = float(self._track.time_base or 0)
        # The index gives times of decoding, and a frame is shown up to a few frames after that.
        lead_s = 0.1 + 4 * max(self._shown.duration_s, self._next.start_s - self._shown.start_s)
        found = self._track.index_entries.search_timestamp(int((due_s - lead_s) / tick_s))
        if found < 0 or self._track.index_entries[found].timestamp * tick_s <= self._next.start_s:
            return
        self._seek(due_s - lead_s)
        if self._next is None or self._next.start_s > due_s:  # Frames that last unusually long.
            self._seek(self.origin_s)

    def _seek(self, time_s: float) -> None:
        self._container.seek(round(time_s / (self._track.time_base or 1)), stream=self._track)
        images = decode_whole(self._container, self._track, ragged_ends=True)
        self._frames = (Frame(image, image.time, self._shown.duration_s) for image in images)
        self._next = next(self._frames, None)


@contextmanager
def open_player(path: Path, side: int, threads: int) -> Iterator[Player]:
    """`side` is the longer side of its pictures, at most."""
    check_file(path)
    survey(path)
    with open_container(path) as container:
        yield Player(video_track(container), side, threads)


def previews(path: Path, times_s: Sequence[float], side: int, threads: int) -> Iterator[bytes]:
    """What is on screen at each of the ascending times, as WebP."""
    check_file(path)
    if still := read_still(path):
        yield from [to_webp(Image.fromarray(still.picture), side)] * len(times_s)
        return
    with open_player(path, side, threads) as player:
        for time_s in times_s:
            player.go_to(time_s)
            yield to_webp(Image.fromarray(player.picture()), side)


def shrunk(webp: bytes, most_bytes: int) -> bytes:
    """The picture itself, or a smaller copy that fits."""
    picture = Image.open(io.BytesIO(webp))
    side = max(picture.size)
    while len(webp) > most_bytes and (side := int(0.9 * side * math.sqrt(most_bytes / len(webp)))):
        webp = to_webp(picture, side)
    return webp


def to_webp(picture: Image.Image, side: int) -> bytes:
    small, file = picture.copy(), io.BytesIO()
    small.thumbnail((side, side))
    small.save(file, "WEBP", quality=70, method=2)
    return file.getvalue()
