"""Small pictures of chosen moments, for people to look at."""

import io
import math
from collections.abc import Iterator, Sequence
from pathlib import Path

from PIL import Image

from adsray.media.decoding import open_player


def previews(path: Path, times_s: Sequence[float], side: int, threads: int) -> Iterator[bytes]:
    """What is on screen at each of the ascending times, as WebP."""
    with open_player(path, side, threads) as player:
        for time_s in times_s:
            player.go_to(time_s)
            yield to_webp(Image.fromarray(player.frame().picture), side)


def shrunk(webp: bytes, most_bytes: int) -> bytes:
    """The picture itself, or a smaller copy that fits."""
    picture = Image.open(io.BytesIO(webp))
    side = max(picture.size)
    while len(webp) > most_bytes and (side := int(0.9 * side * math.sqrt(most_bytes / len(webp)))):
        webp = to_webp(picture, side)
    return webp


def to_webp(picture: Image.Image, side: int) -> bytes:
    small, file = picture.copy(), io.BytesIO()
    small.thumbnail((side, side))
    small.save(file, "WEBP", quality=70, method=2)
    return file.getvalue()
