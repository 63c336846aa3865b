"""The command that answers over HTTP."""

import sys
import threading
from contextlib import suppress
from typing import Any

import adsray
from adsray.cli.command import MODEL_OR_BUILT_IN, SPEECH, Command, Option, whole_number


def serve(**options: Any) -> int:
    """Answer over HTTP on Ray Serve, until interrupted."""
    with adsray.serve(**options) as url:
        print(f"Ready. Open {url}, or try: curl -F file=@spot.mp4 {url}/v1/analyze", file=sys.stderr)
        with suppress(KeyboardInterrupt):
            threading.Event().wait()
    return 0


_OPTIONS = [
    MODEL_OR_BUILT_IN,
    Option("--tags", "FILE", "tags of your own to add, as for analyze"),
    *SPEECH,
    Option("--host", help="default: 127.0.0.1. Any address beyond loopback needs ADSRAY_API_KEY"),
    Option("--port", help="default: 8000", type=whole_number(1, 65535)),
    Option("--allow", "PREFIX", "a folder in a bucket whose objects callers may name", action="append"),
    Option("--max-upload-mib", "N", "the largest upload or object (default: 1024)", type=float),
    Option("--max-requests", "N", "videos held at once, beyond which 429 (default: 16)", type=int),
    Option("--timeout-s", "S", "the longest that a request may take (default: 600)", type=float),
]
COMMANDS = [Command(serve, optional=_OPTIONS)]
