import numpy as np
import pytest

from adsray.features.extractors.mfcc import mfcc_by_clip
from adsray.media.types import SAMPLE_RATE

NOISE = np.random.default_rng(0).normal(0, 0.1, 2 * SAMPLE_RATE).astype(np.float32)


@pytest.mark.parametrize("samples", [0, 5, SAMPLE_RATE, 2 * SAMPLE_RATE])
def test_every_clip_has_180_values_that_the_store_can_hold(samples):
    vectors = mfcc_by_clip(NOISE[:samples], 3).astype(np.float16)
    assert vectors.shape == (3, 180)
    assert np.isfinite(vectors).all()


def test_loudness_moves_only_the_first_coefficient():
    change = mfcc_by_clip(10 * NOISE, 4) - mfcc_by_clip(NOISE, 4)
    assert change[:, 0] == pytest.approx(20 * np.sqrt(80), abs=0.01)  # 20 dB in each of 80 bands.
    assert change[:, 1:] == pytest.approx(0, abs=0.01)


def test_derivatives_are_by_frame_of_20_ms():
    times_s = np.arange(len(NOISE)) / SAMPLE_RATE
    swelling = NOISE * 10 ** (10 * times_s**2 / 20)
    change = (mfcc_by_clip(swelling, 4) - mfcc_by_clip(NOISE, 4))[1] / np.sqrt(80)
    assert change[60] == pytest.approx(20 * 0.74 * 0.02, rel=0.05)
    assert change[120] == pytest.approx(20 * 0.02**2, rel=0.2)
