"""What a verb takes as its videos."""

from __future__ import annotations

from collections.abc import Sequence
from os import PathLike
from typing import TYPE_CHECKING

from adsray.core.storage import Address

if TYPE_CHECKING:
    from adsray.media.inputs import Source

Inputs = Address | Sequence[Address]


def find_sources(inputs: Inputs) -> list[Source]:
    from adsray.media.inputs import find_videos

    return find_videos([inputs] if isinstance(inputs, str | PathLike) else inputs)
