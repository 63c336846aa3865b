"""The verb that answers over HTTP."""

from __future__ import annotations

from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from adsray.core.storage import Address

if TYPE_CHECKING:
    pass


def serve(*, model: Address, host: str = "127.0.0.1", port: int = 8000) -> AbstractContextManager[str]:
    """`with adsray.serve(model=...) as url:` answers requests on Ray Serve until the block ends."""
    from adsray.distributed.serve import serving

    return serving(model, host, port)
