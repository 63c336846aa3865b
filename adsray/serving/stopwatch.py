"""Where a request's time goes."""

import time


class Stopwatch:
    """Each stage lasts from the end of the one before, so they add up to the whole."""

    def __init__(self) -> None:
        self.seconds_by_stage: dict[str, float] = {}
        self._last = time.monotonic()

    def end(self, stage: str) -> None:
        now = time.monotonic()
        self.seconds_by_stage[stage], self._last = now - self._last, now
