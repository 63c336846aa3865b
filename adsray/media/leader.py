"""Where the ad runs, between a leader of colour bars, slate, countdown and black, and the closing black."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from adsray.core.arrays import Floats, Ints
from adsray.media.thumbnails import Thumbnails, chroma, distance, is_black, is_blank, luma, runs
from adsray.media.types import SAMPLE_RATE

SHORTEST_LEADER_S = 0.25
"""Less black than this is the start of a fade, or a stray frame."""
_SHORTEST_AD_S = 1
_SLATE_GAP_S = 0.9
_MOSTLY = 0.8
_MOTIONLESS = 0.05
_BAR_HUES = (172, 287, 229, 49, 107, 352)
"""Yellow, cyan, green, magenta, red and blue, as degrees in the plane of U and V."""
_HUE_TOLERANCE = 20
_WINDOW = SAMPLE_RATE // 10
_AUDIBLE = 10 ** (-50 / 20)
_TONE_HZ = 1000


def find_ad(frames: Thumbnails, edges_s: Floats, cuts: Ints, sound: Callable[[], Floats]) -> tuple[int, int]:
    """The ad's first frame and the one after its last. `edges_s` are the frames' starts and the video's end.

    `sound` is called only if the video opens with what may be a slate.
    """
    black, bars = is_black(frames), _is_colour_bars(frames)
    fillers = [(a, b) for a, b in runs(black | bars) if edges_s[b] - edges_s[a] >= SHORTEST_LEADER_S]
    first = fillers.pop(0)[1] if fillers and fillers[0][0] == 0 else 0
    end = fillers.pop()[0] if fillers and fillers[-1][1] == len(frames) else len(frames)
    if first >= end or edges_s[end] - edges_s[first] < _SHORTEST_AD_S:
        return 0, len(frames)

    # A slate or a countdown looks like an ad's opening card. What surrounds it tells them apart.
    plain = _is_plain(frames)
    graphic = plain | np.append(True, distance(frames[1:, ::8], frames[:-1, ::8]) < _MOTIONLESS)
    listen = cache(lambda: _listen(sound()))
    gaps, windows = dict(fillers), np.round(edges_s * SAMPLE_RATE / _WINDOW).astype(int)
    for stop in sorted({*gaps, *cuts.tolist()}):
        card, after = slice(first, stop), gaps.get(stop, stop)
        if stop <= first:
            continue
        if graphic[card].mean() < _MOSTLY or edges_s[end] - edges_s[after] < _SHORTEST_AD_S:
            break
        programme, tone = listen()
        heard = slice(windows[first], windows[after])
        if programme[heard].sum() > (heard.stop - heard.start) / 4:
            break
        has_pips = tone[heard].any() and len(runs(tone[: heard.stop])) > 1
        is_card = plain[card].mean() > _MOSTLY
        if stop not in gaps:
            is_slate = is_card and (has_pips or bars[:first][-1:].any())
        elif has_pips or bars[:after].any():
            is_slate = True
        elif _fades_out(frames[first : stop + 1]):
            is_slate = False
        elif programme.any():
            is_slate = True
        else:  # Without sound, only a card that is set well apart from footage.
            is_slate = (
                is_card and edges_s[after] - edges_s[stop] > _SLATE_GAP_S and plain[after:end].mean() < 0.5
            )
        if is_slate and not is_blank(frames[card]).all():
            first = after
    return first, end


def _fades_out(frames: Thumbnails) -> bool:
    """To the last of them, which is black."""
    left = distance(frames[-6:-1], frames[-1])
    return bool(left[-1] < 0.7 * left.max())


def _is_colour_bars(frames: Thumbnails) -> NDArray[np.bool_]:
    """SMPTE's, EBU's and ARIB's all have the same six colours in order across their upper half."""
    u, v = (plane[:, 2:8].astype(np.float32) - 128 for plane in chroma(frames))
    found = (np.ptp(u, axis=1) + np.ptp(v, axis=1)).mean(axis=1) < 8
    found &= (np.ptp(u, axis=(1, 2)) > 100) & (np.ptp(v, axis=(1, 2)) > 100)
    colours = (u[found] + 1j * v[found]).mean(axis=1)[:, :, None]
    is_hue = np.abs(np.angle(colours / np.exp(1j * np.radians(_BAR_HUES)), deg=True)) < _HUE_TOLERANCE
    # Where two bars meet, their mix has a third one's hue, but is paler.
    saturation = is_hue * np.abs(colours)
    found[found] = (saturation.max(axis=1) > 40).all(axis=1) & (np.diff(saturation.argmax(axis=1)) > 0).all(
        axis=1
    )
    return found


def _is_plain(frames: Thumbnails) -> NDArray[np.bool_]:
    """Whether half of the picture is of one brightness, as behind writing."""
    levels = np.sort(luma(frames)[:, ::3], axis=1, kind="stable")
    half = levels.shape[1] // 2
    return np.asarray((levels[:, half : 2 * half] - levels[:, :half]).min(axis=1) < 6)


def _listen(sound: Floats) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Which tenths of a second have programme sound, and which have line-up tone or a pip."""
    windows = sound[: len(sound) // _WINDOW * _WINDOW].reshape(-1, _WINDOW)
    power = np.abs(np.fft.rfft(windows)) ** 2
    in_band = np.abs(np.fft.rfftfreq(_WINDOW, 1 / SAMPLE_RATE) - _TONE_HZ) < 60
    is_tone = power[:, in_band].sum(axis=1) > 0.8 * power.sum(axis=1)
    is_audible = windows.std(axis=1) > _AUDIBLE
    return is_audible & ~is_tone, is_audible & is_tone
