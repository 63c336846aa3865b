"""Progress of long work, on standard error."""

import sys
import time
from collections.abc import Callable, Iterable
from typing import Any

from tqdm import tqdm


class _Bar(tqdm):  # type: ignore[misc]
    def display(self, msg: str | None = None, pos: int | None = None) -> bool:
        """A line printed during the delay would make tqdm draw the bar, and never take it away."""
        return time.time() >= self.start_t + self.delay and super().display(msg, pos)


def progress_bar(
    description: str, items: Iterable[Any] | None, total: int | None = None, unit: str = "video"
) -> Any:
    """A bar that stays hidden for quick work, and is sparing with a log file."""
    interval_s = 0.2 if sys.stderr.isatty() else 15
    return _Bar(
        items, description, total, unit=unit, delay=2, mininterval=interval_s, smoothing=0, disable=total == 1
    )


def epoch_bars() -> Callable[[int, int, float], None]:
    """An `on_epoch` that draws a bar for each network in turn."""
    bars = []

    def on_epoch(epoch: int, epochs: int, loss: float) -> None:
        if epoch == 1:
            bars.append(progress_bar("Training", None, epochs, "epoch"))
        bars[-1].set_postfix(loss=loss, refresh=False)
        bars[-1].update()
        if epoch == epochs:
            bars.pop().close()

    return on_epoch


def say(message: str) -> None:
    tqdm.write(message, file=sys.stderr)
