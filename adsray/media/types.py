"""What callers need to know of decoding without loading a decoder."""

from typing import Literal

Reader = Literal["pyav", "decord"]
"""The library that decodes the frames. PyAV always checks the file and decodes its sound."""

SAMPLE_RATE = 16_000
"""Samples a second in a video's sound."""

PICTURE_SIDE = 1280
"""The longer side of a sampled picture, at most."""
