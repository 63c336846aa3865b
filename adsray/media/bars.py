"""Black bars around a picture: letterbox, pillarbox or both."""

import numpy as np
from numpy.typing import NDArray

from adsray.core.arrays import Pixels

Crop = tuple[slice, slice]
"""The rows and the columns inside the bars."""

WHOLE: Crop = slice(None), slice(None)

_BLACK = 24
"""The brightest bar. Video levels that were taken for full range give 16."""
_NOISE = 10
_SMEAR = 1 / 40
"""The share of a picture over which scaling and compression may smear a bar's edge."""
_PROBES = 128
_WIDEST = 3
"""The most that real footage is wider than high, or higher than wide."""


def find_crop(picture: Pixels, earlier: Crop = WHOLE) -> Crop:
    """Bars come in pairs and end in a straight edge, unlike the black around a title or in a night scene.

    A dark picture hides that edge. It keeps the video's `earlier` crop if nothing shows outside of it.
    """
    level = int(picture[[0, -1], [0, -1]].max()) + _NOISE
    if level > _BLACK + _NOISE:
        return WHOLE
    height, width = picture.shape[:2]
    by_row = _lit(picture[:, :: width // _PROBES + 1], level)
    by_column = _lit(picture[:: height // _PROBES + 1], level).T
    rows, columns = _lit_lines(by_row), _lit_lines(by_column)
    crop = (
        _between_bars(by_row, rows, len(range(width)[columns]) / width, earlier[0]),
        _between_bars(by_column, columns, len(range(height)[rows]) / height, earlier[1]),
    )
    high, wide = picture[crop].shape[:2]
    # A photo or a logo's box in the middle of a black card has straight edges too.
    is_footage = max(high / height, wide / width) > 0.6 and max(high, wide) < _WIDEST * min(high, wide)
    return crop if is_footage else WHOLE


def _lit(pixels: Pixels, level: int) -> NDArray[np.bool_]:
    return np.maximum(np.maximum(pixels[..., 0], pixels[..., 1]), pixels[..., 2]) > level


def _lit_lines(lit: NDArray[np.bool_]) -> slice:
    lines = np.flatnonzero(lit.mean(axis=1) > 0.03)
    return slice(int(lines[0]), int(lines[-1]) + 1) if len(lines) else slice(0, 0)


def _between_bars(lit: NDArray[np.bool_], lines: slice, breadth: float, earlier: slice) -> slice:
    """`lit` is [lines, probes]. `breadth` is the share of a line that lies between the other two bars."""
    count, first, end = len(lit), lines.start, lines.stop
    smear, bar = int(_SMEAR * count) + 2, min(first, count - end)
    shares = lit[lines].mean(axis=1) / max(breadth, 1 / _WIDEST)
    if bar > count / 100 and shares.mean() > 0.5:
        opens, closes = shares[:smear] > 0.7, shares[::-1][:smear] > 0.7
        before, after = first + int(opens.argmax()), count - end + int(closes.argmax())
        if opens.any() and closes.any():
            return slice(before, count - after)
        for edge, depth in ((opens, before), (closes, after)):
            if edge.any() and depth <= bar + smear:
                return slice(depth, count - depth)
    start, stop, _ = earlier.indices(count)
    return earlier if not end or (first >= start - smear and end <= stop + smear) else slice(None)
