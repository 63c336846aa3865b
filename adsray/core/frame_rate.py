"""A video's frame rate, from the times of its frames."""

import numpy as np

from adsray.core.arrays import Floats

_STAMP_ERROR_S = 0.002
"""WebM stamps frames in milliseconds, and QuickTime in 600ths of a second."""
_CLOCK_ERROR = 0.0005


def frame_rate(frame_times_s: Floats, duration_s: float) -> float | None:
    """Frames a second, or None for a still picture. A rate that varies is given as its most usual one."""
    steps_s = np.diff(frame_times_s) if len(frame_times_s) > 1 else np.array([duration_s])
    typical_s = np.sort(steps_s)[len(steps_s) // 2]
    if typical_s <= 0:
        return None
    usual_s = steps_s[np.abs(steps_s - typical_s) < typical_s / 3]
    measured = float(1 / usual_s.mean())
    standard = _nearest_standard(measured)
    fits = abs(measured / standard - 1) <= max(_CLOCK_ERROR, _STAMP_ERROR_S / usual_s.sum())
    return standard if fits else float(f"{measured:.6g}")


def _nearest_standard(fps: float) -> float:
    """A whole number, or one of NTSC's rates, such as 24000/1001."""
    whole = max(round(fps), 1)
    rates = [float(whole), whole * 1000 / 1001] if whole % 15 == 0 or whole % 24 == 0 else [float(whole)]
    return min(rates, key=lambda rate: abs(rate - fps))
