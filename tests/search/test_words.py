import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adsray.search.words import CaptionIndex


def rows_with(phrase, captions):
    return CaptionIndex(pa.chunked_array([captions], pa.list_(pa.string()))).rows_with(phrase).tolist()


@pytest.mark.parametrize(
    ("phrase", "rows"),
    [
        ("car", [0]),
        ("NEW  CAR", [0]),
        ("50% off", [2]),
        ("0% off", []),
        ("优惠", [3]),
        ("iphone", [3]),
        ("c.r", []),
        ("café", [4]),
        ("caf", []),
    ],
)
def test_a_phrase_is_found_as_whole_words(phrase, rows):
    captions = [
        ["A new", "Car! car"],
        ["gift card", "scar"],
        ["50% OFF"],
        ["限时优惠买iPhone吧"],
        ["Cafe\u0301"],
        [],
    ]
    assert rows_with(phrase, captions) == rows


words = st.lists(st.sampled_from(["a", "b", "ab", "ß"]), max_size=4)


@settings(derandomize=True, deadline=None)
@given(st.lists(words, min_size=1, max_size=6), words.filter(bool))
def test_it_finds_what_a_plain_loop_finds(captions, phrase):
    expected = [row for row, said in enumerate(captions) if f" {' '.join(phrase)} " in f" {' '.join(said)} "]
    assert rows_with(" ".join(phrase), captions) == expected
