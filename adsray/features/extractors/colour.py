"""A picture's colours. They tell one place from another better than its embedding alone does."""

import numpy as np

from adsray.core.arrays import Floats, Pixels
from adsray.features.spec import Feature, Frames, Video

_SIDE = 56
_BINS = [4, 11, 11]
_CHROMA = (95, 160)
"""Most of what cameras see lies this near to grey. What is more vivid falls in the outer bins."""


class Colour(Feature):
    name = "colour"
    version = 2
    frames = Frames()

    def compute(self, video: Video) -> Floats:
        return np.stack([colour_histogram(picture) for picture in video.frames])


def colour_histogram(picture: Pixels) -> Floats:
    """Root shares of Lab bins: a unit vector, so that a dot product compares two pictures."""
    import cv2

    lab = cv2.cvtColor(cv2.resize(picture, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA), cv2.COLOR_RGB2LAB)
    low, high = _CHROMA
    lab[..., 1:] = lab[..., 1:].clip(low, high)
    counts = cv2.calcHist([lab], [0, 1, 2], None, _BINS, [0, 256, low, high + 1, low, high + 1])
    return np.sqrt(counts.ravel() / _SIDE**2).astype(np.float16)
