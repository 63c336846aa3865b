"""A tiny copy of every frame, from which shot changes are found."""

import av
import cv2
import numpy as np
from av.video.reformatter import Interpolation, VideoReformatter
from numpy.typing import NDArray

SIDE = 32
"""Of a thumbnail's luma. It is square whatever the video's shape, so that all videos weigh alike."""
_PROBES = 4
"""A thumbnail's pixel is the mean of this many probes a side, not of all that it covers."""
_PLAIN_FORMATS = frozenset({"yuv420p", "yuv422p", "yuv444p"})


class Thumbnails:
    """Keeps 1.5 kB a frame."""

    def __init__(self) -> None:
        self._planes = [bytearray(), bytearray(), bytearray()]
        self._reformatter = VideoReformatter()

    def add(self, image: av.VideoFrame) -> None:
        # Probing the decoder's own planes is many times faster than scaling the frame.
        if image.format.name not in _PLAIN_FORMATS:
            side = SIDE * _PROBES
            image = self._reformatter.reformat(
                image, side, side, "yuv420p", interpolation=Interpolation.POINT, threads=1
            )
        for kept, plane, side in zip(self._planes, image.planes, (SIDE, SIDE // 2, SIDE // 2), strict=True):
            values = np.frombuffer(plane, np.uint8).reshape(plane.height, -1)[:, : plane.width]
            probes = cv2.resize(values, (side * _PROBES, side * _PROBES), interpolation=cv2.INTER_LINEAR)
            kept += cv2.resize(probes, (side, side), interpolation=cv2.INTER_AREA).tobytes()

    def luma(self) -> NDArray[np.uint8]:
        """[frames, SIDE, SIDE]"""
        return np.frombuffer(self._planes[0], np.uint8).reshape(-1, SIDE, SIDE)
