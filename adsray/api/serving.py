"""The verb that answers over HTTP."""

import os
from collections.abc import Sequence
from contextlib import AbstractContextManager

from adsray.core.storage import Address


def serve(
    *,
    model: Address | None = None,
    tags: Address | None = None,
    host: str = "127.0.0.1",
    port: int = 8000,
    allow: str | Sequence[str] = (),
    speech: bool = True,
    language: str | None = None,
    **limits: float,
) -> AbstractContextManager[str]:
    """`with adsray.serve() as url:` answers requests on Ray Serve until the block ends.

    The limits are `max_upload_mib`, `max_requests` and `timeout_s`.
    """
    from adsray.distributed.serve import Settings, serving

    files = {
        name: os.fspath(file) for name, file in {"model": model, "tags": tags}.items() if file is not None
    }
    prefixes = [allow] if isinstance(allow, str) else allow
    return serving(
        Settings.of({**files, "allow": prefixes, "speech": speech, "language": language, **limits}),
        host,
        port,
    )
