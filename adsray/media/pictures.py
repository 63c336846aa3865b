"""From a decoded frame to the picture that a player shows."""

import functools
from collections import defaultdict
from fractions import Fraction
from typing import Any, NamedTuple

import av
import av.filter
import cv2
import numpy as np
from av.video.reformatter import Colorspace, ColorTrc, Interpolation, VideoReformatter
from numpy.typing import NDArray

from adsray.core.arrays import Floats, Pixels
from adsray.core.errors import VideoError

_KNOWN_MATRICES = (1, 4, 5, 6, 7, 9)
"""BT.709, FCC, BT.601 (twice), SMPTE 240M and BT.2020, as H.273 numbers them."""
_HDR_TRANSFERS = (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)
_BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]
)
_HALF_LIGHT_NITS = 300

WHITE, GREY, _BLACK = 255, 128, 0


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


def has_alpha(image: av.VideoFrame) -> bool:
    return _has_alpha(image.format.name)


@functools.cache
def _has_alpha(pixel_format: str) -> bool:
    layout = av.VideoFormat(pixel_format)
    return layout.has_palette or any(component.is_alpha for component in layout.components)


class Renderer:
    """Gives all of a video's frames as RGB, at the size and orientation of its first."""

    def __init__(self, first: av.VideoFrame, pixel_aspect: Fraction | None, side: int) -> None:
        self.orientation = Orientation.of(first)
        size = max(1, round(first.width * (pixel_aspect or 1))), first.height
        scale = min(1, side / max(size))
        self._scaled = max(1, round(size[0] * scale)), max(1, round(size[1] * scale))
        turned = self.orientation.transpose
        self.size = size[::-1] if turned else size
        self.picture_size = self._scaled[::-1] if turned else self._scaled
        self._reformatters: defaultdict[str, VideoReformatter] = defaultdict(VideoReformatter)

    def render(self, before: av.VideoFrame, image: av.VideoFrame, after: av.VideoFrame) -> Pixels:
        """The neighbours serve to deinterlace."""
        try:
            if image.interlaced_frame:
                image = _deinterlace(before, image, after)
            if is_hdr(image):
                rgb = _tone_map(self._convert(image, "rgb48le"), image.color_trc)
            else:
                rgb = self._convert(image, "rgb24")
            if has_alpha(image):
                rgb = flatten(rgb, alpha_of(image, self._convert(image, "rgba")), GREY)
        except av.FFmpegError as error:
            message = f"the video's {image.format.name} pictures cannot be converted to RGB"
            raise VideoError("unsupported_codec", message) from error
        return self.orientation.apply(rgb)

    def _convert(self, image: av.VideoFrame, pixel_format: str) -> Any:
        return (
            self._reformatters[pixel_format]
            .reformat(
                image,
                *self._scaled,
                pixel_format,
                src_colorspace=None if image.colorspace in _KNOWN_MATRICES else _guess_matrix(image),
                interpolation=Interpolation.AREA,
                threads=1,
            )
            .to_ndarray()
        )


def alpha_of(image: av.VideoFrame, rgba: Pixels) -> Pixels:
    """Uncompressed 32-bit video passes for BGRA, though its fourth byte is often unused and 0."""
    alpha = np.ascontiguousarray(rgba[..., 3])
    return alpha if alpha.any() or image.format.name != "bgra" else ~alpha


def flatten(rgb: Pixels, alpha: Pixels, usual: int) -> Pixels:
    """On the usual background, unless that would swallow the outlines, as white does those of white text."""
    solid = (alpha > alpha.max() * 0.75).astype(np.uint8)
    outline = rgb[solid > cv2.erode(solid, np.ones((3, 3), np.uint8))].astype(np.int16)

    def swallowed(background: int) -> int:
        return max(int((np.abs(outline - background).max(axis=1) < 32).sum()), len(outline) // 10)

    return composite(rgb, alpha, min((usual, GREY, WHITE, _BLACK), key=swallowed))


def composite(rgb: Pixels, alpha: Pixels, background: int) -> Pixels:
    weights = alpha.astype(np.float32) / 255
    return np.asarray(cv2.blendLinear(rgb, np.full_like(rgb, background), weights, 1 - weights), np.uint8)


def _guess_matrix(image: av.VideoFrame) -> Colorspace:
    """Players take an untagged video for BT.709 if it is larger than standard definition."""
    return Colorspace.ITU709 if image.width >= 1280 or image.height > 576 else Colorspace.ITU601


def _tone_map(rgb48: NDArray[np.uint16], transfer: int) -> Pixels:
    """FFmpeg's own mapping takes 4 s to set up."""
    light = cv2.transform(_light_table(transfer).take(rgb48 >> 4), _BT2020_TO_BT709)
    return np.asarray(cv2.convertScaleAbs(cv2.pow(light.clip(0, 1), 1 / 2.4), alpha=255), np.uint8)


@functools.cache
def _light_table(transfer: int) -> Floats:
    """From 12-bit signal to light between 0 and 1: BT.2100's curve, then a roll-off of the highlights."""
    signal = np.linspace(0, 1, 2**12)
    if transfer == ColorTrc.SMPTE2084:
        power = signal ** (1 / 78.84375)
        nits = 10_000 * ((power - 0.8359375).clip(min=0) / (18.8515625 - 18.6875 * power)) ** (1 / 0.1593018)
    else:
        bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        nits = 1000 * np.where(signal <= 0.5, signal**2 / 3, bright) ** 1.2
    return np.asarray(nits / (nits + _HALF_LIGHT_NITS), np.float32)


def _deinterlace(before: av.VideoFrame, image: av.VideoFrame, after: av.VideoFrame) -> av.VideoFrame:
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
    graph.link_nodes(source, graph.add("bwdif", "mode=send_frame"), graph.add("buffersink")).configure()
    for neighbour in (before, image, after):
        alike = (neighbour.width, neighbour.height) == (image.width, image.height)
        graph.vpush(neighbour if alike else image)
    graph.vpull()
    return graph.vpull()
