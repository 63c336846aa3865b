"""Still pictures, read as videos of no length, and animated ones."""

import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import av
import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageOps, ImageSequence, UnidentifiedImageError
from PIL.AvifImagePlugin import AvifImageFile
from PIL.TiffImagePlugin import TiffImageFile
from PIL.WebPImagePlugin import WebPImageFile

from adsray.core.arrays import Pixels
from adsray.core.errors import VideoError
from adsray.media import limits
from adsray.media.container import Frame
from adsray.media.pictures import WHITE, flatten
from adsray.media.types import PICTURE_SIDE

# Named by their plugins, as Pillow would otherwise load all that it has, which takes 0.1 s.
_FORMATS = ("JPEG", "PNG", "GIF", "BMP", WebPImageFile.format, AvifImageFile.format, TiffImageFile.format)
_WITH_EXTRA_PICTURES = ("MPO", "TIFF")
"""Their further pictures are previews, depth maps or pages, not an animation."""
_HEIC_STARTS = (b"ftypheic", b"ftypheix", b"ftypmif1")
_NO_DELAY_MS, _DEFAULT_DELAY_MS = 10, 100
"""Browsers show a frame that asks for at most the first for the second."""


def open_image(path: Path) -> Image.Image | None:
    """None if the file's content is not a picture."""
    with _pillow_errors(), suppress(UnidentifiedImageError):
        return Image.open(path, formats=_FORMATS)
    with path.open("rb") as file:
        if file.read(12)[4:] in _HEIC_STARTS:  # FFmpeg would take one of its tiles for a video.
            raise VideoError("unsupported_codec", "HEIC pictures cannot be read; save it as JPEG")
    return None


def upright_size(image: Image.Image) -> tuple[int, int]:
    is_turned = image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
    return image.size[::-1] if is_turned else image.size


def image_frames(image: Image.Image) -> Iterator[Frame]:
    """An animation plays once, however often it asks to loop."""
    if image.width * image.height > limits.MAX_STILL_PIXELS:
        raise limits.too_many_pixels()
    with _pillow_errors():
        if not getattr(image, "is_animated", False) or image.format in _WITH_EXTRA_PICTURES:
            pixels = _to_srgb(image)
            if pixels.shape[2] == 4:
                pixels = flatten(np.ascontiguousarray(pixels[..., :3]), pixels[..., 3], WHITE)
            yield Frame(av.VideoFrame.from_ndarray(pixels, "rgb24"), 0.0, 0.0)
            return
        start_s = 0.0
        for number, frame in enumerate(ImageSequence.Iterator(image)):
            if number == 0 and frame.info.get("default_image"):  # For viewers that cannot animate a PNG.
                continue
            pixels = _to_srgb(frame)  # WebP states a frame's duration only once it is loaded.
            delay_ms = frame.info.get("duration", 0)
            duration_s = (delay_ms if delay_ms > _NO_DELAY_MS else _DEFAULT_DELAY_MS) / 1000
            pixel_format = "rgba" if pixels.shape[2] == 4 else "rgb24"
            yield Frame(av.VideoFrame.from_ndarray(pixels, pixel_format), start_s, duration_s)
            start_s += duration_s


@contextmanager
def _pillow_errors() -> Iterator[None]:
    try:
        yield
    except Image.DecompressionBombError:
        raise limits.too_many_pixels() from None
    except (OSError, SyntaxError, ValueError, IndexError, RuntimeError, struct.error) as error:
        raise VideoError("unreadable", f"the picture is cut off or damaged: {error}") from error


def _to_srgb(image: Image.Image) -> Pixels:
    """Upright and no larger than is needed, with alpha if it has any."""
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I"):  # Pillow would clip 16-bit grey instead of scaling it.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    mode = "RGBA" if image.has_transparency_data else "RGB"
    if (profile := image.info.get("icc_profile")) and image.mode in (mode, "CMYK"):
        # Viewers too ignore a profile that is broken or does not fit the picture.
        with suppress(ImageCms.PyCMSError):
            srgb = ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode=mode) or image
    image = image.convert(mode)
    image.thumbnail((PICTURE_SIDE, PICTURE_SIDE))
    return np.array(image)
