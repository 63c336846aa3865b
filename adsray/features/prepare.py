"""The first stage of extraction: one decoding pass that gives pictures, shots, sound and captions.

It runs in a child process. The parent only names it, so what the pass needs is imported late.
"""

import functools
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from adsray.core.arrays import Floats, Pixels
from adsray.core.results import Caption
from adsray.media.timeline import Timeline
from adsray.media.types import Reader

if TYPE_CHECKING:
    from adsray.features.extractors.ocr.models import Ocr

_COLOUR_SIZE = 224
"""The size that most encoders take, so the colours seldom cost a scaling of their own."""


class Order(NamedTuple):
    """What the pass is to give, beside the timeline and the colours."""

    picture_sizes: frozenset[int]
    sound: bool
    captions: bool


class ClipPicture(NamedTuple):
    by_size: dict[int, Pixels]


class WholeVideo(NamedTuple):
    timeline: Timeline
    colour: Floats
    sound: Floats | None
    captions: list[Caption] | None


Prepared = ClipPicture | WholeVideo


def prepare(path: Path, order: Order, reader: Reader, threads: int) -> Iterator[Prepared]:
    """Each clip's picture as soon as it is decoded, and last what is known only at the end."""
    from adsray.features.extractors.colour import colour_histogram
    from adsray.features.extractors.ocr.reading import CaptionReader
    from adsray.media.decoding import VideoPass

    captions = CaptionReader(_ocr()) if order.captions else None
    colours = []
    with VideoPass(path, reader=reader, threads=threads) as video:
        for frame in video.frames():
            for picture in (frame.picture for _ in range(frame.samples(2))):
                by_size = {size: squeeze(picture, size) for size in {*order.picture_sizes, _COLOUR_SIZE}}
                colours.append(colour_histogram(by_size[_COLOUR_SIZE]))
                yield ClipPicture({size: by_size[size] for size in order.picture_sizes})
            if captions:
                captions.add(frame)
        timeline = video.timeline()
        yield WholeVideo(
            timeline,
            np.stack(colours),
            video.sound() if order.sound else None,
            captions.finish(timeline)[0] if captions else None,
        )


def squeeze(picture: Pixels, size: int) -> Pixels:
    from PIL import Image

    return np.asarray(Image.fromarray(picture).resize((size, size), Image.Resampling.BILINEAR))


def load_models() -> Iterator[None]:
    import adsray.features.extractors.ocr.reading
    import adsray.media.decoding  # noqa: F401

    _ocr()
    yield


@functools.cache
def _ocr() -> "Ocr":
    import cv2

    from adsray.features.extractors.ocr.models import Ocr

    cv2.setNumThreads(1)
    return Ocr()
