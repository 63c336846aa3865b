import pytest
from rich.cells import cell_len

from adsray.core.results import Caption
from adsray.export.terminal import to_table
from tests.export.made_results import AWKWARD, FAILURE, STILL, result, saying


def test_the_table():
    ad = result(cuts_s=[2], captions=[Caption(start_s=3, end_s=4, text="Buy now")])
    assert to_table(ad, 80).splitlines() == [
        "spot.mp4: 5.0 s, 720 × 1280, interest 0.50",
        "2 shots of 2.5 s on average, first cut at 2.0 s, end card from 2.0 s",
        "start  end  interest  tags      captions",
        "─" * 40,
        "  0.0  2.0      0.50  story",
        "  2.0  5.0      0.50  end_card  Buy now",
    ]


@pytest.mark.parametrize("width", [12, 40, 64, 80, 140])
def test_wide_characters_fit_and_none_is_lost(width):
    table = to_table(saying("新品上市" * 12), width)
    assert max(map(cell_len, table.splitlines())) <= width
    assert table.count("市") == 3 * 12


def test_escape_codes_and_markup_are_shown_as_written():
    table = to_table(saying(AWKWARD), 200)
    assert table.count(r"[red]:cat: \x1b[2J\x9b\u202e 002") == 3


def test_failures_and_pictures():
    assert to_table(FAILURE) == "song.mp4: failed (no_video_track)\n"
    assert to_table(STILL).startswith("still.jpg: a still picture, 720 × 1280, interest 0.50\n")
