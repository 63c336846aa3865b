"""Tells pictures that have changed from those that differ by compression noise alone."""

import cv2

from adsray.core.arrays import Pixels

_GRID = (28, 28)
_NOISE_LEVELS = 6


def differ(first: Pixels, second: Pixels, grid: tuple[int, int] = _GRID, levels: int = _NOISE_LEVELS) -> bool:
    """Judged by the worst cell of a grid, because a mean would miss one new word on a still card."""
    return bool(cv2.resize(cv2.absdiff(first, second), grid, interpolation=cv2.INTER_AREA).max() > levels)


class StillnessWatch:
    """Compares with the last picture that changed, not the last seen, so that slow drift adds up."""

    def __init__(self) -> None:
        self._kept: Pixels | None = None

    def sees_change(self, picture: Pixels) -> bool:
        if self._kept is not None and not differ(self._kept, picture):
            return False
        self._kept = picture
        return True
