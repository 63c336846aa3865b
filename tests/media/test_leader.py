import numpy as np
import pytest

from tests.media.reading import read
from tests.media.videos import footage, title, tone, write_video

FPS = 10
STRIPES = 191 * np.array(
    [(1, 1, 1), (1, 1, 0), (0, 1, 1), (0, 1, 0), (1, 0, 1), (1, 0, 0), (0, 0, 1), (0, 0, 0)]
)
SILENCE, MUSIC, LINE_UP = 0 * tone(1), tone(1), tone(1, hz=1000)
PIP = LINE_UP * (np.arange(LINE_UP.size) < LINE_UP.size / 10)


def held(picture, sound=SILENCE):
    """A second of pictures and sound."""
    return [picture.astype(np.uint8)] * FPS, sound


BARS = held(np.repeat(STRIPES, 12, axis=0)[None].repeat(64, axis=0), LINE_UP)
BLACK = held(0 * title())
SLATE = held(title(text="30 s"))
CLOCK = [held(title(paper=(90, 90, 90), text=str(number) * 4), PIP) for number in (4, 3, 2)]
LOGO = held(title(), MUSIC)
AD = [(footage(seed, FPS), MUSIC) for seed in range(2)]


@pytest.fixture
def timeline_of(tmp_path):
    def timeline_of(seconds, *, mute=False):
        pictures, sounds = zip(*seconds, strict=True)
        sound = None if mute else np.hstack(sounds)
        return read(write_video(tmp_path / "ad.mp4", np.concatenate(pictures), fps=FPS, sound=sound)).timeline

    return timeline_of


@pytest.mark.parametrize("mute", [False, True])
@pytest.mark.parametrize(
    "leader",
    [
        [BLACK],
        [BARS],
        [BARS, SLATE],
        [SLATE, BLACK],
        [BARS, SLATE, BLACK],
        [BLACK, BARS, BLACK, SLATE, *CLOCK, BLACK],
    ],
)
def test_a_leader_and_closing_black_are_outside_the_ad(timeline_of, leader, mute):
    timeline, start_s = timeline_of([*leader, *AD, BLACK], mute=mute), len(leader)
    assert timeline.ad_span == (start_s, start_s + 2)
    assert timeline.shot_changes_s[-3:].tolist() == [start_s, start_s + 1, start_s + 2]


@pytest.mark.parametrize("width", [8, 10, 11])
def test_bars_of_any_width(timeline_of, width):
    bars = np.pad(np.repeat(STRIPES, width, axis=0), ((48 - 4 * width,) * 2, (0, 0)), constant_values=100)
    assert timeline_of([held(bars[None].repeat(64, axis=0), MUSIC), *AD]).ad_span == (1, 3)


def test_a_countdown_is_known_by_its_pips(timeline_of):
    assert timeline_of([*CLOCK, *AD]).ad_span == (3, 5)


@pytest.mark.parametrize(
    ("seconds", "mute"),
    [
        ([LOGO, *AD, LOGO], False),
        ([SLATE, *AD, BLACK, SLATE], False),
        ([LOGO, BLACK, *AD], False),
        (
            [
                ([(share * title()).astype(np.uint8) for share in np.linspace(1, 0.1, FPS)], SILENCE),
                BLACK,
                *AD,
            ],
            False,
        ),
        ([SLATE, *AD], True),
        ([SLATE, BLACK, LOGO, LOGO], True),
        ([AD[0], BLACK, AD[1]], True),
        ([BLACK, BLACK], True),
        ([held(BARS[0][0][:, ::-1]), *AD], True),
    ],
    ids=[
        "logo",
        "silent card",
        "logo and black",
        "fade",
        "mute card",
        "mute cards",
        "gap",
        "all black",
        "stripes",
    ],
)
def test_an_ads_own_cards_are_kept(timeline_of, seconds, mute):
    assert timeline_of(seconds, mute=mute).ad_span == (0, len(seconds))


def test_an_ad_may_open_on_its_logo_after_a_leader(timeline_of):
    assert timeline_of([BARS, SLATE, BLACK, held(title()), *AD]).ad_span == (3, 6)


def test_a_fade_from_the_leaders_black_is_one_change(timeline_of):
    shot = np.array(footage(0, 3 * FPS)) * np.linspace(0.1, 3, 3 * FPS).clip(max=1)[:, None, None, None]
    timeline = timeline_of([BLACK, (shot.astype(np.uint8), tone(3))])
    assert timeline.shot_changes_s.tolist() == [timeline.ad_start_s] == [1]
