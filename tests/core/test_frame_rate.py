import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adsray.core.frame_rate import frame_rate

RATES = [8, 15000 / 1001, 24000 / 1001, 24, 25, 30000 / 1001, 30, 50, 60000 / 1001, 60, 120]


@settings(derandomize=True, deadline=None)
@given(st.sampled_from(RATES), st.floats(5, 600), st.sampled_from([600, 1000, 90_000]))
def test_the_exact_rate_comes_back_from_coarse_stamps(fps, duration_s, ticks):
    times_s = np.round(np.arange(int(duration_s * fps)) / fps * ticks) / ticks
    assert frame_rate(times_s, duration_s) == fps


@pytest.mark.parametrize("fps", [0.5, 12.5, 29.9])
def test_an_unusual_rate_is_kept(fps):
    assert frame_rate(np.arange(300) / fps, 300 / fps) == fps


def test_dropped_and_held_frames_leave_the_usual_rate():
    times_s = np.delete(np.arange(600), [*range(100, 200), *range(300, 600, 7)]) * 1001 / 30000
    assert frame_rate(times_s.round(6), 25) == 30000 / 1001


def test_one_frame_has_a_rate_only_if_it_lasts():
    assert frame_rate(np.zeros(1), 0.04) == 25
    assert frame_rate(np.zeros(1), 0) is None
