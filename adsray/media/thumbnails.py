"""A tiny copy of every frame, and two ways to compare such copies."""

from collections import defaultdict

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, Interpolation, VideoReformatter
from cv2.typing import MatLike
from numpy.typing import NDArray

from adsray.core.arrays import Floats
from adsray.media.bars import WHOLE, find_crop
from adsray.media.pictures import GREY, alpha_of, composite, has_alpha

Thumbnails = NDArray[np.uint8]
"""[..., 1536]: 32 × 32 luma, then 16 × 16 of U and of V. Square, so that all shapes weigh alike."""

SIDE = 32
_AREA = SIDE**2
_PLANE_SIDES = (SIDE, SIDE // 2, SIDE // 2)
_PROBES = 4
"""A thumbnail's pixel is the mean of this many probes a side, not of all that it covers."""
_PLAIN_FORMATS = frozenset({"yuv420p", "yuv422p", "yuv444p"})
_BLANK_RANGE = 12
_BLACK = 24
_NOISE = 3
"""Grey levels that compression alone can account for."""
_LARGEST_SHIFT = 6
_OTHER_COLOUR = 64
"""The mean difference in U plus V at which pictures are unlike, whatever their outlines."""


class Thumbnailer:
    """Collects a video's thumbnails, at 1.5 kB a frame."""

    def __init__(self) -> None:
        self._bytes = bytearray()
        self._reformatters: defaultdict[str, VideoReformatter] = defaultdict(VideoReformatter)

    def add(self, image: av.VideoFrame) -> None:
        # Probing the decoder's own planes is many times faster than scaling the frame.
        if image.format.name not in _PLAIN_FORMATS:
            image = self._plain(image)
        for plane, side in zip(image.planes, _PLANE_SIDES, strict=True):
            values = np.asarray(plane).reshape(plane.height, -1)[:, : plane.width]
            probes = cv2.resize(values, (side * _PROBES, side * _PROBES), interpolation=cv2.INTER_LINEAR)
            self._bytes += cv2.resize(probes, (side, side), interpolation=cv2.INTER_AREA).tobytes()

    def _plain(self, image: av.VideoFrame) -> av.VideoFrame:
        if has_alpha(image):
            rgba = np.asarray(self._scaled(image, "rgba").to_ndarray(), np.uint8)
            rgb = composite(np.ascontiguousarray(rgba[..., :3]), alpha_of(image, rgba), GREY)
            image = av.VideoFrame.from_ndarray(rgb, "rgb24")
        return self._scaled(image, "yuv420p")

    def _scaled(self, image: av.VideoFrame, pixel_format: str) -> av.VideoFrame:
        # One for each format, as a reformatter sets itself up again at every change.
        return self._reformatters[pixel_format].reformat(
            image,
            SIDE * _PROBES,
            SIDE * _PROBES,
            pixel_format,
            src_colorspace=Colorspace.DEFAULT,
            dst_colorspace=Colorspace.DEFAULT,
            dst_color_range=ColorRange.MPEG,
            interpolation=Interpolation.POINT,
            threads=1,
        )

    def thumbnails(self) -> Thumbnails:
        return np.frombuffer(self._bytes, np.uint8).reshape(-1, sum(side**2 for side in _PLANE_SIDES))


def luma(thumbnails: Thumbnails) -> NDArray[np.uint8]:
    return thumbnails[..., :_AREA]


def chroma(thumbnails: Thumbnails) -> NDArray[np.uint8]:
    """[U and V, frames, 16, 16]"""
    return thumbnails[:, _AREA:].reshape(-1, 2, SIDE // 2, SIDE // 2).swapaxes(0, 1)


def is_blank(thumbnails: Thumbnails) -> NDArray[np.bool_]:
    return np.ptp(luma(thumbnails), axis=-1) < _BLANK_RANGE


def is_black(thumbnails: Thumbnails) -> NDArray[np.bool_]:
    """Stricter than blank, so that a small logo or the first of a night scene is not black."""
    levels, colours = luma(thumbnails), thumbnails[:, _AREA:]
    is_grey = (colours.min(axis=1) > 120) & (colours.max(axis=1) < 136)
    return np.asarray(is_grey & (levels.max(axis=1) <= _BLACK) & (np.ptp(levels, axis=1) <= _NOISE))


def runs(marks: NDArray[np.bool_]) -> list[tuple[int, int]]:
    """The start and the end of each stretch of marked items."""
    edges = np.flatnonzero(np.diff(marks, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def without_bars(thumbnails: Thumbnails, width: int, height: int) -> Thumbnails:
    """With the black bars that most of the frames have cropped, as they make every change look smaller."""
    ranked = np.sort(luma(thumbnails[:: len(thumbnails) // 32 + 1]), axis=0)
    usual = ranked[(len(ranked) - 1) * 3 // 4]
    size = np.maximum(np.array([width, height]) * 8 * SIDE // max(width, height), SIDE)
    picture = cv2.resize(usual.reshape(SIDE, SIDE), size.tolist(), interpolation=cv2.INTER_NEAREST)
    crop = find_crop(np.dstack([picture] * 3))
    if crop == WHOLE:
        return thumbnails
    kept, start = [], 0
    for side in _PLANE_SIDES:
        rows, columns = (
            np.linspace(*lines.indices(length)[:2], 2 * side + 1)[1::2] * side // length
            for lines, length in zip(crop, picture.shape, strict=True)
        )
        kept.append(start + (side * rows[:, None] + columns).ravel())
        start += side**2
    return thumbnails.take(np.concatenate(kept).astype(int), axis=1)


def difference(first: Thumbnails, second: Thumbnails) -> Thumbnails:
    larger = np.maximum(first, second)
    larger -= np.minimum(first, second)
    return larger


def distance(first: Thumbnails, second: Thumbnails) -> Floats:
    """The mean absolute difference, in grey levels. Thumbnails broadcast against each other."""
    return difference(first, second).sum(axis=-1, dtype=np.uint32) / _AREA


def likeness(first: Thumbnails, second: Thumbnails) -> float:
    """About 1 for one view, though things moved or the light changed, and about 0.2 for unrelated views.

    It is the correlation of their outlines after the best shift or optical flow.
    """
    pictures = _trimmed(luma(np.stack([first, second])).reshape(2, SIDE, SIDE))
    fixed, moving = map(_outlines, pictures)
    padded = np.pad(moving, _LARGEST_SHIFT)
    shifted = _correlation(cv2.matchTemplate(padded, fixed, cv2.TM_CCORR).max(), fixed, moving)
    warped = cv2.remap(moving, *_flow(*pictures), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    flowed = _correlation((fixed * warped).sum(), fixed, warped)
    recoloured = 4 * float(distance(first[_AREA:], second[_AREA:])) / _OTHER_COLOUR
    return max(shifted, flowed, 0) * max(1 - recoloured**2, 0)


def _trimmed(pair: NDArray[np.uint8]) -> list[MatLike]:
    """Without a border that both have, of any colour: its edges would make any two pictures look alike."""
    rows, columns = (np.flatnonzero(np.ptp(pair, axis=(0, axis)) > _NOISE) for axis in (2, 1))
    if min(len(rows), len(columns)) < SIDE // 4:
        return list(pair)
    # The outermost line that is left straddles the edge.
    inner = pair[:, rows[1] : rows[-1], columns[1] : columns[-1]]
    return [cv2.resize(picture, (SIDE, SIDE)) for picture in inner]


def _outlines(picture: MatLike) -> MatLike:
    """Detail at even contrast, so that neither the light nor one bright logo decides."""
    values = picture.astype(np.float32)
    detail = values - cv2.GaussianBlur(values, (0, 0), 2)
    return detail / np.sqrt(cv2.GaussianBlur(detail**2, (0, 0), 3) + _NOISE**2)


def _flow(first: MatLike, second: MatLike) -> tuple[MatLike, MatLike]:
    """The x and y in the second picture of each pixel of the first."""
    estimator = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    estimator.setFinestScale(0)
    flow = estimator.calc(first, second, np.empty(0, np.float32))
    y, x = np.indices(first.shape, np.float32)
    return x + flow[..., 0], y + flow[..., 1]


def _correlation(product: float, first: MatLike, second: MatLike) -> float:
    # The added area makes a blank picture like nothing at all.
    return float(product / np.sqrt((first**2).sum() * (second**2).sum() + _AREA))
