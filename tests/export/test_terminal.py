import pytest
from rich.cells import cell_len

from adsray.core.results import Caption, Timed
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


def test_a_leader_and_unread_text_are_marked():
    spans = {"ad_span": Timed(start_s=2, end_s=5), "unread_text": [Timed(start_s=3, end_s=4)]}
    lines = to_table(result(tags=[{}, {"story": 1}], cuts_s=[1, 2, 4], **spans), 120).splitlines()
    assert lines[1:3] == [
        "the ad runs from 2.0 to 5.0 s. From its start: 2 shots of 1.5 s on average, first cut at 2.0 s",
        "some text on screen could not be read: 3.0 to 4.0 s",
    ]
    assert lines[-2].endswith("(leader)")
