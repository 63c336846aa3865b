"""The command that answers over HTTP."""

import signal
import sys
import threading
from contextlib import suppress
from typing import Any

import adsray
from adsray.cli.command import MODEL, Command, Option, whole_number


def serve(**options: Any) -> int:
    """Answer POST /v1/analyze on Ray Serve, until interrupted."""
    with adsray.serve(**options) as url:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        print(f"Ready. Try: curl -F file=@spot.mp4 {url}/v1/analyze", file=sys.stderr)
        with suppress(KeyboardInterrupt):
            threading.Event().wait()
    return 0


_OPTIONS = [
    Option("--host", help="default: 127.0.0.1. Any address beyond loopback needs ADSRAY_API_KEY"),
    Option("--port", help="default: 8000", type=whole_number(1, 65535)),
]
COMMANDS = [Command(serve, [MODEL], _OPTIONS)]
