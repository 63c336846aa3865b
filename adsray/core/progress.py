"""Progress of long work, on standard error."""

import sys
from typing import Any

from tqdm import tqdm


def progress_bar(description: str, total: int, unit: str) -> Any:
    """A bar that stays hidden for quick work, and is sparing with a log file."""
    interval_s = 0.2 if sys.stderr.isatty() else 15
    return tqdm(desc=description, total=total, unit=unit, delay=1, mininterval=interval_s, smoothing=0)


def say(message: str) -> None:
    tqdm.write(message, file=sys.stderr)
