"""Shot changes, from a thumbnail of every frame."""

import numpy as np
from scipy.ndimage import median_filter

from adsray.core.arrays import Floats
from adsray.media.thumbnails import Thumbnails


def find_shot_changes(thumbnails: Thumbnails, times_s: Floats) -> tuple[Floats, Floats]:
    luma = thumbnails.luma().astype(np.int16)
    change = np.r_[0, np.abs(np.diff(luma, axis=0)).mean(axis=(1, 2))]
    usual = median_filter(change, 7)
    return (change / 64).clip(max=1).astype(np.float32), times_s[change > 8 + 2.5 * usual]
