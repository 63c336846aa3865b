import numpy as np
import pytest
from PIL import Image, ImageDraw

from adsray.demo.pictures import write
from adsray.features.extractors.ocr.models import Ocr
from adsray.features.extractors.ocr.reading import CaptionReader, join_readings


def card(*lines):
    picture = Image.new("RGB", (1280, 720), "navy")
    for row, line in enumerate(lines):
        write(ImageDraw.Draw(picture), line, (640, 250 + 200 * row), 56, "white")
    return np.asarray(picture)


def timed(captions):
    return [(caption.start_s, caption.end_s, caption.text) for caption in captions]


def test_captions_are_timed_and_one_changed_digit_is_seen():
    reader = CaptionReader(Ocr())
    for lines in [(), ("Big sale",), ("Big sale", "Only 18.99"), ("Big sale", "Only 16.99"), ()]:
        reader.add(card(*lines))
    assert timed(reader.finish(2.6)) == [(0.5, 2, "Big sale"), (1, 1.5, "Only 18.99"), (1.5, 2, "Only 16.99")]


def test_a_card_with_many_lines_is_read_over_its_first_pictures():
    lines = [f"Offer number {number}" for number in range(11, 23)]
    picture = Image.new("RGB", (720, 1280), "white")
    for row, line in enumerate(lines):
        write(ImageDraw.Draw(picture), line, (360, 80 + 100 * row), 48, "black")
    reader = CaptionReader(Ocr())
    reader.add(np.asarray(picture))
    reader.add(np.asarray(picture))
    assert sorted(caption.text for caption in reader.finish(1)) == lines


@pytest.mark.parametrize(
    ("readings", "expected"),
    [
        ([[("Fresh todav", 0.8)], [("Fresh today", 0.99)]], [(0, 1.1, "Fresh today")]),
        ([[("新品上市", 0.9)], [], [("新品上市", 0.9)]], [(0, 1.6, "新品上市")]),
        ([[("Sale", 0.9)], [], [], [("Sale", 0.9)]], [(0, 0.5, "Sale"), (1.5, 2.1, "Sale")]),
        ([[("Sale", 0.9), ("Sale", 0.9)]], [(0, 0.6, "Sale")]),
    ],
    ids=["best reading", "one miss", "shown again", "shown twice at once"],
)
def test_readings_join_into_captions(readings, expected):
    assert timed(join_readings(readings, len(readings) / 2 + 0.1)) == expected
