"""Pictures from decord, for those who want its very pixels.

decord hides damage and gives wrong frames without a word, so each picture is held against PyAV's frame.
"""

from collections.abc import Callable
from contextlib import suppress
from itertools import count
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from adsray.core.arrays import Pixels
from adsray.core.errors import UsageError, VideoError
from adsray.media.pictures import Renderer, has_alpha, is_hdr

_COMPARED_SIDE = 32
_TOLERANCE = 4
"""The mean difference in grey levels that two scalers can account for."""


class DecordReader:
    def __init__(self, path: Path, track: av.VideoStream, renderer: Renderer, threads: int) -> None:
        try:
            import decord  # It must load after PyAV, whose FFmpeg symbols it would otherwise shadow.
        except ImportError:
            raise UsageError("the decord reader is not installed: it exists for x86-64 only") from None
        # Its older FFmpeg has no list of safe formats, but no playlist can pass for one of these.
        if not track.container.format.name.startswith(("mov", "matroska", "avi")):
            raise _refusal("is used only for MP4, MOV, Matroska, WebM and AVI")
        if track.codec_context.codec.canonical_name == "av1":
            raise _refusal("cannot decode AV1")
        if any(entry.is_discard for entry in track.index_entries):
            raise _refusal("gives wrong frames for a video trimmed by an edit list")
        if renderer.orientation.is_mirrored:
            raise _refusal("ignores mirroring")
        self._renderer = renderer
        self._reformatter = VideoReformatter()
        self._errors = (decord.DECORDError, decord.DECORDLimitReachedError, RuntimeError, AssertionError)
        self._indices = count()
        address = str(path.absolute())  # A relative name with a colon would be taken for a URL.
        width, height = renderer.picture_size
        try:
            self._reader = decord.VideoReader(address, width=width, height=height, num_threads=threads)
        except self._errors as error:
            raise _refusal("cannot open this file") from error

    def next(self, image: av.VideoFrame) -> Callable[[], Pixels]:
        """What gives the next frame, which PyAV decoded as `image`. It steps, as decord seeks wrongly."""
        if is_hdr(image):
            raise _refusal("does not map HDR")
        if has_alpha(image):
            raise _refusal("ignores transparency")
        if image.interlaced_frame:
            raise _refusal("does not deinterlace")
        index, frame = next(self._indices), None
        with suppress(*self._errors, StopIteration):
            frame = self._reader.next()

        def checked() -> Pixels:
            if frame is None:
                raise _refusal(f"cannot reach frame {index}")
            if self._difference(picture := frame.asnumpy(), image) > _TOLERANCE:
                raise _refusal(f"gives a wrong picture for frame {index}")
            return picture

        return checked

    def _difference(self, picture: Pixels, image: av.VideoFrame) -> float:
        rgb = self._reformatter.reformat(image, format="rgb24", threads=1).to_ndarray()
        size = _COMPARED_SIDE, _COMPARED_SIDE
        pair = picture, self._renderer.orientation.apply(np.asarray(rgb, np.uint8))
        first, second = (cv2.resize(pixels, size, interpolation=cv2.INTER_AREA) for pixels in pair)
        return float(cv2.absdiff(first, second).mean())


def _refusal(fault: str) -> VideoError:
    return VideoError("unsupported_by_reader", f"decord {fault}; use the pyav reader")
