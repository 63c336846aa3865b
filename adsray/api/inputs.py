"""What a verb takes as its videos and its store."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from adsray.core.storage import Address, cache_folder

if TYPE_CHECKING:
    from adsray.media.inputs import Source

Inputs = Address | Sequence[Address]


def find_sources(inputs: Inputs) -> list[Source]:
    from adsray.media.inputs import find_videos

    return find_videos([inputs] if isinstance(inputs, str | os.PathLike) else inputs)


def store_address(store: Address | None) -> Address:
    """The store that is named, or the one that `analyze` and `search` share in the user's cache."""
    return store or os.environ.get("ADSRAY_STORE") or cache_folder() / "store"
