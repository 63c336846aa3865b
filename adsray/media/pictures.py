"""From a decoded frame to the picture that a player shows."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import av
import av.filter
import cv2
import numpy as np
from av.video.reformatter import Colorspace, ColorTrc, Interpolation, VideoReformatter

from adsray.core.arrays import Pixels
from adsray.core.errors import VideoError
from adsray.media.types import PICTURE_SIDE

_KNOWN_MATRICES = (1, 4, 5, 6, 7, 9)
"""BT.709, FCC, BT.601 (twice), SMPTE 240M and BT.2020, as H.273 numbers them."""
_HDR_TRANSFERS = (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)


class Orientation(NamedTuple):
    """Any quarter turn or mirroring, as up to three steps in this order."""

    transpose: bool = False
    flip_across: bool = False
    flip_down: bool = False

    @classmethod
    def of(cls, image: av.VideoFrame) -> "Orientation":
        matrix = image.side_data.get("DISPLAYMATRIX")
        if matrix is None:
            return cls()
        # A pixel at (x, y) is shown at (ax + cy, bx + dy).
        a, b, _, c, d = np.frombuffer(matrix, np.int32)[:5].tolist()
        return cls(True, c < 0, b < 0) if abs(b) > abs(a) else cls(False, a < 0, d < 0)

    @property
    def is_mirrored(self) -> bool:
        """Each step is a reflection, and two make a turn."""
        return sum(self) % 2 == 1

    def apply(self, pixels: Pixels) -> Pixels:
        turned = cv2.transpose(pixels) if self.transpose else pixels
        if self.flip_across:
            turned = cv2.flip(turned, 1)
        if self.flip_down:
            turned = cv2.flip(turned, 0)
        return np.ascontiguousarray(turned, np.uint8)


def is_hdr(image: av.VideoFrame) -> bool:
    return image.color_trc in _HDR_TRANSFERS


class Screen:
    """Shows all of a video's frames at the size and orientation of its first."""

    def __init__(self, first: av.VideoFrame, pixel_aspect: Fraction | None, side: int = PICTURE_SIDE) -> None:
        self.orientation = Orientation.of(first)
        size = max(1, round(first.width * (pixel_aspect or 1))), first.height
        scale = min(1, side / max(size))
        self._scaled = max(1, round(size[0] * scale)), max(1, round(size[1] * scale))
        turned = self.orientation.transpose
        self.size = size[::-1] if turned else size
        self.picture_size = self._scaled[::-1] if turned else self._scaled
        self._reformatter = VideoReformatter()
        self._tone_mapper: av.filter.Graph | None = None

    def show(self, before: av.VideoFrame, image: av.VideoFrame, after: av.VideoFrame) -> Pixels:
        """The neighbours serve to deinterlace."""
        try:
            if image.interlaced_frame:
                image = _deinterlace(before, image, after)
            rgb = self._tone_map(image) if is_hdr(image) else self._convert(image)
        except av.FFmpegError as error:
            message = f"the video's {image.format.name} pictures cannot be converted to RGB"
            raise VideoError("unsupported_codec", message) from error
        return self.orientation.apply(np.asarray(rgb.to_ndarray(), np.uint8))

    def _convert(self, image: av.VideoFrame) -> av.VideoFrame:
        width, height = self._scaled
        return self._reformatter.reformat(
            image,
            width,
            height,
            "rgb24",
            src_colorspace=None if image.colorspace in _KNOWN_MATRICES else _guess_matrix(image),
            interpolation=Interpolation.BILINEAR,
            threads=1,
        )

    def _tone_map(self, image: av.VideoFrame) -> av.VideoFrame:
        if self._tone_mapper is None:
            width, height = self._scaled
            scale = f"{width}:{height}:out_transfer=bt709:out_primaries=bt709:intent=perceptual"
            self._tone_mapper = _graph(image, [("scale", scale), ("format", "rgb24")])
        self._tone_mapper.vpush(image)
        return self._tone_mapper.vpull()


def _guess_matrix(image: av.VideoFrame) -> Colorspace:
    """Players take an untagged video for BT.709 if it is larger than standard definition."""
    return Colorspace.ITU709 if image.width >= 1280 or image.height > 576 else Colorspace.ITU601


def _deinterlace(before: av.VideoFrame, image: av.VideoFrame, after: av.VideoFrame) -> av.VideoFrame:
    graph = _graph(image, [("bwdif", "mode=send_frame")])
    for neighbour in (before, image, after):
        alike = (neighbour.width, neighbour.height) == (image.width, image.height)
        graph.vpush(neighbour if alike else image)
    graph.vpull()
    return graph.vpull()


def _graph(image: av.VideoFrame, filters: Sequence[tuple[str, str]]) -> av.filter.Graph:
    graph = av.filter.Graph()
    graph.threads = 1
    source = graph.add(
        "buffer",
        video_size=f"{image.width}x{image.height}",
        pix_fmt=image.format.name,
        colorspace=str(image.colorspace),
        range=str(image.color_range),
        time_base="1/1000",
    )
    graph.link_nodes(source, *(graph.add(*step) for step in filters), graph.add("buffersink")).configure()
    return graph
