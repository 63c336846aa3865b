import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from adsray.features.extractors.keyframes import Keyframes
from tests.media.videos import footage, title

ONE_SHOT = np.zeros(12, int)


def filled(keyframes, count):
    """Each picture's share of each key frame."""
    return keyframes.interpolate(np.eye(count)[keyframes.chosen])


def test_a_still_shot_takes_one_picture_and_a_moving_one_takes_one_every_two_seconds():
    assert len(Keyframes([title()] * 12, ONE_SHOT, longest=4).chosen) == 1
    moving = Keyframes(footage(0, 12, speed=6), ONE_SHOT, longest=4).chosen
    assert 3 <= len(moving) < 12
    assert np.diff(moving).max() < 8


def test_a_missed_cut_and_a_new_card_get_pictures_of_their_own():
    for other in (footage(1, 1)[0], title(text="NOW 50% OFF")):
        keyframes = Keyframes([title(text="A")] * 5 + [other] + [title(text="A")] * 6, ONE_SHOT, longest=4)
        assert 5 in keyframes.chosen
        assert filled(keyframes, 12)[:, 5].round(3).tolist() == np.eye(12)[5].tolist()


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.lists(st.tuples(st.integers(0, 2), st.booleans()), min_size=1, max_size=20), st.integers(2, 6))
def test_a_picture_is_a_mean_of_key_frames_of_its_own_shot(pictures_and_cuts, longest):
    looks = [footage(seed, 1)[0] for seed in range(3)]
    shots = np.cumsum([cut for _, cut in pictures_and_cuts])
    keyframes = Keyframes([looks[look] for look, _ in pictures_and_cuts], shots, longest)
    shares = filled(keyframes, len(shots))
    assert np.allclose(shares.sum(1), 1)
    assert not shares[shots[:, None] != shots].any()
    assert np.allclose(shares[keyframes.chosen, keyframes.chosen], 1)
