import shutil
from importlib.resources import files

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from adsray.core.errors import AdsrayError
from adsray.demo.pictures import write
from adsray.features.extractors.ocr.captions import Sighting, join_sightings
from adsray.features.extractors.ocr.lines import Text
from adsray.features.extractors.ocr.models import Box, Ocr
from adsray.features.extractors.ocr.reading import CaptionReader
from adsray.media.timeline import Timeline
from adsray.media.types import ShownFrame

FPS = 25
BUNDLED = files("rapidocr") / "models" / "PP-OCRv6_rec_small.onnx"


@pytest.fixture(scope="module")
def ocr():
    return Ocr()


def card(*lines, size=34, at=(320, 120), step=90, behind=None):
    picture = Image.new("RGB", (640, 360), "navy") if behind is None else Image.fromarray(behind)
    for row, line in enumerate(lines):
        write(ImageDraw.Draw(picture), line, (at[0], at[1] + step * row), size, "white")
    return np.array(picture)


def texture(seed, blur=(6, 6), brightest=150):
    noise = cv2.GaussianBlur(
        np.random.default_rng(seed).random((360, 640, 3), np.float32), (0, 0), blur[0], None, blur[1]
    )
    return cv2.normalize(noise, None, 0, brightest, cv2.NORM_MINMAX).astype(np.uint8)


def read(ocr, picture_at, duration_s):
    """The (start, end, text) of each caption, and the unread spans. A still picture has no duration."""
    reader, count = CaptionReader(ocr), max(round(duration_s * FPS), 1)
    for frame in range(count):
        end_s = min((frame + 1) / FPS, duration_s)
        reader.add(ShownFrame(frame / FPS, end_s, frame == count - 1, lambda at=frame / FPS: picture_at(at)))
    captions, unread = reader.finish(Timeline(duration_s, 640, 360, *np.zeros((3, 1))))
    return [(caption.start_s, caption.end_s, caption.text) for caption in captions], unread


def texts(ocr, picture_at, duration_s):
    captions, unread = read(ocr, picture_at, duration_s)
    assert unread == []
    return [text for _, _, text in captions]


def test_captions_are_timed_and_one_changed_digit_is_seen(ocr):
    cards = [(), ("Big sale",), ("Big sale", "Only 18.99"), ("Big sale", "Only 16.99"), (), ()]
    captions, _ = read(ocr, lambda time_s: card(*cards[int(time_s * 2)]), 2.6)
    assert captions == [(0.5, 2, "Big sale"), (1, 1.5, "Only 18.99"), (1.5, 2, "Only 16.99")]


@pytest.mark.parametrize("size", [13, 14, 16, 20, 30])
def test_every_price_is_read_over_a_moving_background(ocr, size):
    prices = ["Only $18.99", "Only $16.99", "Only $16.98", "Only $13.98", "Only $18.98"]
    ground = texture(0)

    def picture_at(time_s):
        return card(prices[int(time_s / 1.5)], size=size, behind=np.roll(ground, int(time_s * 90), 1))

    assert [text[-5:] for text in texts(ocr, picture_at, 7.5)] == [price[-5:] for price in prices]


@pytest.mark.parametrize(
    ("lines", "each_s"),
    [
        (["Free delivery for men", "Free delivery for women", "Ends on Monday", "Ends on Sunday"], 1),
        (["GET", "YOUR", "FREE", "TRIAL", "NOW", "YOU", "YOUR", "IN", "WIN", "SHOES"], 0.3),
    ],
    ids=["similar lines", "brief words"],
)
def test_lines_that_follow_each_other_stay_apart(ocr, lines, each_s):
    assert texts(ocr, lambda time_s: card(lines[int(time_s / each_s)]), len(lines) * each_s) == lines


def test_a_lone_word_between_two_samples_is_read(ocr):
    assert texts(ocr, lambda time_s: card("SALE" * (0.85 < time_s < 1.15)), 2) == ["SALE"]


def test_a_growing_line_is_one_caption(ocr):
    def picture_at(time_s):
        picture, line = Image.fromarray(card()), "Get your free trial today"[: 5 + 5 * int(time_s * 2)]
        ImageDraw.Draw(picture).text((100, 150), line, "white", ImageFont.load_default(34))
        return np.asarray(picture)

    assert read(ocr, picture_at, 3) == ([(0, 3, "Get your free trial today")], [])


def test_a_word_that_slides_through_the_picture_is_one_caption(ocr):
    assert texts(ocr, lambda time_s: card("ORANGE", size=150, at=(560 - 160 * time_s, 180)), 3) == ["ORANGE"]


@pytest.mark.parametrize("motion", ["background", "line", "zoom"])
def test_a_line_is_not_read_again_for_moving(ocr, monkeypatch, motion):
    calls, really_read, ground = [], ocr.recogniser.read, texture(1)
    monkeypatch.setattr(ocr.recogniser, "read", lambda *a, **k: calls.append(1) or really_read(*a, **k))

    def picture_at(time_s):
        if motion == "background":
            return card("Fresh every day", behind=np.roll(ground, int(time_s * 90), 1))
        scale, shift = (1 + 0.05 * time_s, 0) if motion == "zoom" else (1, 30 * time_s)
        matrix = cv2.getRotationMatrix2D((320, 120), 0, scale) + np.array([[0, 0, shift], [0, 0, 0]])
        return cv2.warpAffine(card("Fresh every day"), matrix, (640, 360), borderMode=cv2.BORDER_REPLICATE)

    assert read(ocr, picture_at, 4) == ([(0, 4, "Fresh every day")], [])
    assert len(calls) <= 2


def test_small_print_that_stays_is_read_from_when_it_appears(ocr):
    line, ground = "Offer valid until 31 May in selected stores", texture(2)

    def picture_at(time_s):
        return card(line * (time_s > 1), size=12, at=(320, 340), behind=np.roll(ground, int(time_s * 90), 1))

    assert read(ocr, picture_at, 3) == ([(1, 3, line)], [])


def test_a_still_keeps_all_its_lines(ocr):
    lines = [f"Offer number {number}" for number in range(11, 41)]
    flyer = card(*lines, size=26, at=(300, 30), step=42, behind=np.zeros((1280, 600, 3), np.uint8))
    assert texts(ocr, lambda _: flyer, 0) == lines


@pytest.mark.parametrize("turns", [1, -1, None], ids=["upwards", "downwards", "stacked"])
def test_vertical_text_is_read(ocr, turns):
    picture = np.rot90(card("SUMMER"), turns).copy() if turns else card(*"SUMMER", at=(90, 60), step=42)
    assert texts(ocr, lambda _: picture, 1) == ["SUMMER"]


@pytest.mark.parametrize("blur", [(2, 2), (4, 60), (14, 200), (60, 4)])
def test_textures_are_neither_captions_nor_unread_text(ocr, blur):
    assert texts(ocr, lambda time_s: texture(int(time_s), blur, brightest=255), 4) == []


def cyrillic_card():
    """Pillow's font has only Latin letters, but mirrored they are И and Я."""
    picture = card()
    picture[:, :400] = card("NRRN RNNRN NRN", at=(200, 120))[:, 399::-1]
    return np.maximum(picture, card("50%", at=(400, 120)))


def test_a_script_that_cannot_be_read_is_reported_and_not_given_by_half(ocr):
    picture = cyrillic_card()
    assert read(ocr, lambda time_s: picture if 1 < time_s < 2.5 else card(), 3) == ([], [(1, 2.5)])


def test_vietnamese_that_would_lose_its_vowels_is_reported(ocr):
    line, font = "Sieu thi viet dep", ImageFont.load_default(44)
    picture = Image.fromarray(card())
    canvas = ImageDraw.Draw(picture)
    canvas.text((130, 200), line, "white", font, anchor="ls")
    for index in (2, 11):  # Makes an ệ of each.
        x = 130 + font.getlength(line[:index]) + font.getlength("e") / 2
        canvas.line([(x - 6, 173), (x, 167), (x + 6, 173)], "white", 3)
        canvas.circle((x, 207), 2.5, "white")
    assert read(ocr, lambda _: np.asarray(picture), 1) == ([], [(0, 1)])


def test_a_named_recogniser_reads_its_own_script_in_its_own_direction(ocr, tmp_path):
    """The bundled network, told that its A, B and C are Hebrew letters."""
    shutil.copy(BUNDLED, tmp_path / "hebrew.onnx")
    alphabet = "\n".join(ocr.recogniser.alphabet[1:-1]).translate(str.maketrans("ABC", "אבג"))
    (tmp_path / "hebrew.txt").write_text(alphabet, "utf-8")
    assert texts(Ocr([str(tmp_path / "hebrew.onnx")]), lambda _: card("CBA 50 BBA"), 1) == ["אבב 50 אבג"]


def test_a_file_that_is_no_recogniser_is_refused_with_the_cause(tmp_path):
    (tmp_path / "notes.onnx").write_text("no model")
    shutil.copy(BUNDLED, tmp_path / "short.onnx")
    (tmp_path / "short.txt").write_text("a\nb\n")
    for name, cause in [("gone", "no such file"), ("notes", "no PP-OCR model"), ("short", "of 2 characters")]:
        with pytest.raises(AdsrayError, match=f"{name}.onnx .*{cause}"):
            Ocr([str(tmp_path / f"{name}.onnx")])


def seen(text, *clips, least_chance=0.99, top=0, thickness=30):
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * (15 * len(text), thickness) + (0, top)
    reading = Text(text, 0.9 + least_chance / 10, least_chance, is_whole=True, lost_vowels=False, strokes=9)
    box = Box(corners.astype(np.float32), 0.95)
    return Sighting(reading, box, 480, len(clips) > 1, [clip / 2 + 0.25 for clip in clips])


@pytest.mark.parametrize(
    ("sightings", "expected"),
    [
        ([seen("Fresh todav", 0, least_chance=0.6), seen("Fresh today", 1)], [(0, 1, "Fresh today")]),
        ([seen("新品上市", 0), seen("新品上市", 2)], [(0, 1.5, "新品上市")]),
        ([seen("Sale", 0), seen("Sale", 3)], [(0, 0.5, "Sale"), (1.5, 2, "Sale")]),
        ([seen("Sale", 0), seen("Sale", 0, top=99)], [(0, 0.5, "Sale")]),
        ([seen("Save $5", 0), seen("Save $50", 1)], [(0, 0.5, "Save $5"), (0.5, 1, "Save $50")]),
        ([seen("$9.99", 0), seen("$999", 1)], [(0, 0.5, "$9.99"), (0.5, 1, "$999")]),
        (
            [seen("Acme", 0, 1, thickness=90), seen("Made by Acme Ltd", 0, 1, top=300)],
            [(0, 1, "Acme"), (0, 1, "Made by Acme Ltd")],
        ),
        ([seen("Sale", 8)], [(4, 4.6, "Sale")]),
    ],
    ids=["best reading", "one miss", "shown again", "twice at once", "more", "cents", "logo", "to the end"],
)
def test_sightings_join_into_captions(sightings, expected):
    captions, _ = join_sightings(sightings, 4.6)
    assert [(caption.start_s, caption.end_s, caption.text) for caption in captions] == expected


@pytest.mark.parametrize("shape", [(1, 1), (2, 1280), (1280, 3), (50, 320), (600, 120)])
def test_pictures_of_any_shape_give_captions_inside_the_video(ocr, shape):
    def picture_at(time_s):
        return cv2.resize(
            card("Big sale", f"{int(time_s * 3)} left", behind=texture(int(time_s))), shape[::-1]
        )

    captions, unread = read(ocr, picture_at, 1.7)
    assert all(0 <= start_s < end_s <= 1.7 for start_s, end_s, *_ in captions + unread)
