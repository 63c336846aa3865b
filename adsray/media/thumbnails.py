"""A tiny copy of every frame, and two ways to compare such copies."""

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, Interpolation, VideoReformatter
from cv2.typing import MatLike
from numpy.typing import NDArray

from adsray.core.arrays import Floats

Thumbnails = NDArray[np.uint8]
"""[..., 1536]: 32 × 32 luma, then 16 × 16 of U and of V. Square, so that all shapes weigh alike."""

_SIDE = 32
_AREA = _SIDE**2
_PLANE_SIDES = (_SIDE, _SIDE // 2, _SIDE // 2)
_PROBES = 4
"""A thumbnail's pixel is the mean of this many probes a side, not of all that it covers."""
_PLAIN_FORMATS = frozenset({"yuv420p", "yuv422p", "yuv444p"})
_NOISE = 3
"""Grey levels that compression alone can account for."""
_LARGEST_SHIFT = 6
_OTHER_COLOUR = 64
"""The mean difference in U plus V at which pictures are unlike, whatever their outlines."""


class Album:
    """Collects a video's thumbnails, at 1.5 kB a frame."""

    def __init__(self) -> None:
        self._bytes = bytearray()
        self._reformatter = VideoReformatter()

    def add(self, image: av.VideoFrame) -> None:
        # Probing the decoder's own planes is many times faster than scaling the frame.
        if image.format.name not in _PLAIN_FORMATS:
            image = self._plain(image)
        for plane, side in zip(image.planes, _PLANE_SIDES, strict=True):
            values = np.asarray(plane).reshape(plane.height, -1)[:, : plane.width]
            probes = cv2.resize(values, (side * _PROBES, side * _PROBES), interpolation=cv2.INTER_LINEAR)
            self._bytes += cv2.resize(probes, (side, side), interpolation=cv2.INTER_AREA).tobytes()

    def _plain(self, image: av.VideoFrame) -> av.VideoFrame:
        return self._reformatter.reformat(
            image,
            _SIDE * _PROBES,
            _SIDE * _PROBES,
            "yuv420p",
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


def distance(first: Thumbnails, second: Thumbnails) -> Floats:
    """The mean absolute difference, in grey levels. Thumbnails broadcast against each other."""
    difference = np.maximum(first, second)
    difference -= np.minimum(first, second)
    return difference.sum(axis=-1, dtype=np.uint32) / _AREA


def likeness(first: Thumbnails, second: Thumbnails) -> float:
    """About 1 for one view, though things moved or the light changed, and about 0.2 for unrelated views.

    It is the correlation of their outlines after the best shift or optical flow.
    """
    pictures = _without_bars(luma(np.stack([first, second])).reshape(2, _SIDE, _SIDE))
    fixed, moving = map(_outlines, pictures)
    padded = np.pad(moving, _LARGEST_SHIFT)
    shifted = _correlation(cv2.matchTemplate(padded, fixed, cv2.TM_CCORR).max(), fixed, moving)
    warped = cv2.remap(moving, *_flow(*pictures), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    flowed = _correlation((fixed * warped).sum(), fixed, warped)
    recoloured = 4 * float(distance(first[_AREA:], second[_AREA:])) / _OTHER_COLOUR
    return max(shifted, flowed, 0) * max(1 - recoloured**2, 0)


def _without_bars(pair: NDArray[np.uint8]) -> list[MatLike]:
    """A letterbox's edges would make any two pictures look alike."""
    rows, columns = (np.flatnonzero(np.ptp(pair, axis=(0, axis)) > _NOISE) for axis in (2, 1))
    if min(len(rows), len(columns)) < _SIDE // 4:
        return list(pair)
    # The outermost line that is left straddles the edge.
    inner = pair[:, rows[1] : rows[-1], columns[1] : columns[-1]]
    return [cv2.resize(picture, (_SIDE, _SIDE)) for picture in inner]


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
