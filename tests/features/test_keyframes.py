import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from adsray.features.extractors.keyframes import encode_sparsely
from tests.media.videos import footage, title


def sparsely(pictures, dense, shots=None, longest=4):
    """The vectors, and which pictures were encoded by an encoder that would give `dense`."""
    pictures, encoded = [picture.copy() for picture in pictures], []

    def encode(chosen):
        numbers = [[id(each) for each in pictures].index(id(picture)) for picture in chosen]
        encoded.extend(numbers)
        return dense[numbers]

    shots = np.zeros(len(pictures), int) if shots is None else shots
    return encode_sparsely(pictures, shots, longest, encode), sorted(encoded)


def test_a_still_shot_takes_one_picture_and_a_moving_one_takes_one_every_two_seconds():
    alike = np.ones((12, 2))
    assert len(sparsely([title()] * 12, alike)[1]) == 1
    _, moving = sparsely(footage(0, 12, speed=6), alike)
    assert 3 <= len(moving) < 12
    assert np.diff(moving).max() < 8


def test_a_missed_cut_and_a_new_card_get_pictures_of_their_own():
    dense = np.array([[1.0, 1.0]] * 5 + [[1.0, 1.5]] + [[1.0, 1.0]] * 6)
    for other in (footage(1, 1)[0], title(text="NOW 50% OFF")):
        vectors, encoded = sparsely([title(text="A")] * 5 + [other] + [title(text="A")] * 6, dense)
        assert 5 in encoded
        assert len(encoded) <= 6
        assert np.allclose(vectors, dense)


def test_a_change_that_only_the_encoder_sees_is_narrowed_down():
    pictures = footage(0, 12, speed=6)
    for change in (4, 6, 7):
        _, encoded = sparsely(pictures, np.eye(2)[(np.arange(12) >= change).astype(int)])
        assert {change - 1, change} <= set(encoded)


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.lists(st.tuples(st.integers(0, 2), st.booleans()), min_size=1, max_size=20), st.integers(2, 6))
def test_each_shot_has_a_key_frame_and_each_picture_is_a_mean_of_key_frames(looks_and_cuts, longest):
    looks = [footage(seed, 1)[0] for seed in range(3)]
    shots = np.cumsum([cut for _, cut in looks_and_cuts])
    shares, encoded = sparsely(
        [looks[look] for look, _ in looks_and_cuts], np.eye(len(shots)), shots, longest
    )
    assert set(shots[encoded]) == set(shots)
    assert len(set(encoded)) == len(encoded)
    assert np.allclose(shares[:, encoded].sum(1), 1)
    assert np.allclose(shares[encoded, encoded], 1)
