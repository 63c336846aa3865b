"""What callers need to know of decoding without loading a decoder."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from adsray.core.arrays import Pixels
from adsray.core.time import samples_before
from adsray.media.bars import WHOLE, Crop, find_crop

Reader = Literal["pyav", "decord"]
"""The library that decodes the frames. PyAV always checks the file and decodes its sound."""

SAMPLE_RATE = 16_000
"""Samples a second in a video's sound."""

PICTURE_SIDE = 1280
"""The longer side of a sampled picture, at most."""


@dataclass(frozen=True)
class ShownFrame:
    """A frame and its time on screen. It is converted to RGB only if its picture is asked for."""

    start_s: float
    end_s: float
    is_last: bool
    render: Callable[[], Pixels]
    earlier_crop: Crop = WHOLE

    @cached_property
    def picture(self) -> Pixels:
        return self.render()

    @cached_property
    def crop(self) -> Crop:
        return find_crop(self.picture, self.earlier_crop)

    @cached_property
    def content(self) -> Pixels:
        """The picture without black bars around it. Its size may differ from frame to frame."""
        return np.ascontiguousarray(self.picture[self.crop])

    def samples(self, rate: float) -> int:
        """How many samples at this rate show it. A video that ends before the first gives its last frame."""
        until = max(samples_before(self.end_s, rate), int(self.is_last))
        return until - samples_before(self.start_s, rate)
