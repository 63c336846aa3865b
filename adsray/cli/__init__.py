"""The command line. Results go to standard output, and progress and errors to standard error."""

import atexit
import gc
import logging
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

from adsray.cli.parser import build_parser
from adsray.core.errors import AdsrayError, UsageError
from adsray.core.outages import reporting_full_disk


def program() -> NoReturn:
    """`main` in a process of its own, which need not tidy its memory."""
    statuses: list[int] = []
    atexit.register(_leave, statuses)  # Exit handlers run last to first, so Ray's and the rest still do.
    terminated = False

    def interrupt(*_: object) -> None:
        nonlocal terminated
        if not terminated:  # `timeout` sends it twice, and the second must not cut the saving short.
            terminated = True
            raise KeyboardInterrupt

    signal.signal(signal.SIGTERM, interrupt)
    try:
        status = main()
    except BaseException:
        if not terminated:  # Otherwise Ray's processes may have had the signal too, and anything may fail.
            raise
    if terminated or status:
        gc.collect()  # Closes the generators that were left halfway, so that they save their work.
    statuses.append(128 + signal.SIGTERM if terminated else status)
    sys.exit(statuses[0])


def _leave(statuses: list[int]) -> None:
    """Taking PyTorch and the encoders apart, object by object, would take another second."""
    for status in statuses:
        with suppress(OSError, ValueError):
            sys.stdout.flush()
            sys.stderr.flush()
        os._exit(status)


def main(arguments: Sequence[str] | None = None) -> int:
    """The exit status: 0, 1 when an input failed, 2 for a wrong call."""
    options = vars(build_parser().parse_args(arguments))
    logging.basicConfig(format="%(message)s")
    logging.getLogger("adsray").setLevel(logging.INFO)
    try:
        with reporting_full_disk():
            return options.pop("command")(**options)
    except AdsrayError as error:
        print(f"adsray: {error}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:  # As after `| head`. Python would meet it again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
