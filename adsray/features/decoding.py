"""The first stage: one decoding pass, in a child process, that gives the features what they ask for.

The parent only names these functions, so the decoder's libraries are imported late.
"""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from adsray.core.arrays import Floats, Pixels
from adsray.features.spec import Feature, Frames, ScannedFeature
from adsray.media.types import Reader

_PIECE_S = 2.0
"""How much of a video the child sends at once. A piece also shows that it does not hang."""


class Needs(NamedTuple):
    """What some features need of the pass."""

    reader: Reader
    frames: frozenset[Frames]
    sound: bool
    scanned: tuple[ScannedFeature, ...]

    @classmethod
    def of(cls, features: Collection[Feature], reader: Reader) -> Self:
        return cls(
            reader,
            frozenset(feature.frames for feature in features if feature.frames),
            any(feature.needs_sound for feature in features),
            tuple(feature for feature in features if isinstance(feature, ScannedFeature)),
        )

    def __bool__(self) -> bool:
        return bool(self.frames or self.sound or self.scanned)


@dataclass
class Decoded:
    """What the pass gave, or a piece of that."""

    frames: dict[Frames, list[Pixels]] = field(default_factory=dict)
    sound: Floats = field(default_factory=lambda: np.zeros(0, np.float32))
    scanned: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def joined(cls, pieces: Iterable[Self]) -> Self:
        whole = cls()
        for piece in pieces:
            whole.sound, whole.scanned = piece.sound, piece.scanned
            for frames, pictures in piece.frames.items():
                whole.frames.setdefault(frames, []).extend(pictures)
        return whole


def decode(path: Path, needs: Needs, threads: int) -> Iterator[Decoded]:
    """The last piece has the sound and the scanned features."""
    import cv2

    from adsray.media.decoding import VideoPass

    cv2.setNumThreads(1)
    scanners = {feature.name: feature.scanner() for feature in needs.scanned}
    piece, sent_s = Decoded(), 0.0
    with VideoPass(path, reader=needs.reader, threads=threads) as video:
        for frame in video.frames():
            for wanted in needs.frames:
                if count := frame.samples(wanted.rate):
                    piece.frames.setdefault(wanted, []).extend([squeeze(frame.content, wanted.size)] * count)
            for scanner in scanners.values():
                scanner.add(frame)
            if frame.end_s > sent_s + _PIECE_S:
                yield piece
                piece, sent_s = Decoded(), frame.end_s
        timeline = video.timeline()
        piece.scanned = {name: scanner.finish(timeline) for name, scanner in scanners.items()}
        if needs.sound:
            piece.sound = video.sound()
    yield piece


def load_scanners(needs: Needs) -> Iterator[object]:
    """Ahead of time, so that a child's first video takes no longer than the rest."""
    import adsray.media.decoding  # noqa: F401

    for feature in needs.scanned:
        yield bool(feature.scanner())


def squeeze(picture: Pixels, size: int | tuple[int, int]) -> Pixels:
    from PIL import Image

    width_and_height = (size, size) if isinstance(size, int) else size
    return np.asarray(Image.fromarray(picture).resize(width_and_height, Image.Resampling.BILINEAR))
