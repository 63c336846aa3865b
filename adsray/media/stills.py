"""A still picture, read as a video of no length."""

import io
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

from adsray.core.arrays import Floats, Pixels
from adsray.core.errors import VideoError
from adsray.media import limits
from adsray.media.timeline import Timeline
from adsray.media.types import PICTURE_SIDE, ShownFrame

_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "GIF", "BMP", "TIFF")
_WITH_EXTRA_PICTURES = ("MPO", "TIFF")
"""Their further pictures are previews, depth maps or pages, not an animation."""
_HEIC_STARTS = (b"ftypheic", b"ftypheix", b"ftypmif1")


class Still(NamedTuple):
    picture: Pixels
    width: int
    height: int

    def frames(self) -> Iterator[ShownFrame]:
        yield ShownFrame(0, 0, is_last=True, render=lambda: self.picture)

    def timeline(self) -> Timeline:
        return Timeline(0.0, self.width, self.height, np.zeros(1), np.zeros(1, np.float32), np.zeros(0))

    def sound(self) -> Floats:
        return np.zeros(0, np.float32)


def read_still(path: Path) -> Still | None:
    """None if the file's content is not a picture."""
    try:
        with Image.open(path, formats=_FORMATS) as image:
            return _shown(image)
    except UnidentifiedImageError:
        _refuse_heic(path)
        return None
    except Image.DecompressionBombError:
        raise limits.too_many_pixels() from None
    except (OSError, SyntaxError, ValueError) as error:
        raise VideoError("unreadable", f"the picture is cut off or damaged: {error}") from error


def _refuse_heic(path: Path) -> None:
    """FFmpeg would take one of its tiles for a video."""
    with path.open("rb") as file:
        if file.read(12)[4:] in _HEIC_STARTS:
            raise VideoError("unsupported_codec", "HEIC pictures cannot be read; save it as JPEG")


def _shown(image: Image.Image) -> Still:
    if image.width * image.height > limits.MAX_STILL_PIXELS:
        raise limits.too_many_pixels()
    if getattr(image, "is_animated", False) and image.format not in _WITH_EXTRA_PICTURES:
        raise VideoError("unsupported_codec", f"an animated {image.format} cannot be read; save it as MP4")
    ImageOps.exif_transpose(image, in_place=True)
    width, height = image.size
    rgb = _to_rgb(image)
    rgb.thumbnail((PICTURE_SIDE, PICTURE_SIDE))
    return Still(np.array(rgb), width, height)


def _to_rgb(image: Image.Image) -> Image.Image:
    """In sRGB and on white, as on a web page."""
    if image.mode.startswith("I"):  # Pillow would clip 16-bit grey instead of scaling it.
        return Image.fromarray((np.asarray(image) >> 8).astype(np.uint8)).convert("RGB")
    if (profile := image.info.get("icc_profile")) and image.mode in ("RGB", "RGBA", "CMYK"):
        # Viewers too ignore a profile that is broken or does not fit the picture.
        with suppress(ImageCms.PyCMSError):
            mode = "RGBA" if image.mode == "RGBA" else "RGB"
            srgb = ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode=mode) or image
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")
