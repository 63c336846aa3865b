"""The report on many ads, in a browser."""

import pytest
from playwright.sync_api import expect

from adsray.core.results import Failure, Reason
from tests.export.report.ads import HOSTILE, caption, result

SONG = Failure(
    video="song.mp4", error=Reason(code="no_video_track", message="song.mp4: the file has no video")
)


@pytest.fixture
def ads():
    return [
        result("ad10.mp4", [["story", "animal"], ["end_card"]], scene_s=3, score=0.2),
        result("ad2.mp4", [["story"], ["product_shot"], ["end_card"]], scene_s=1, score=0.9),
        result("ad1.mp4", [["animal"]], scene_s=9, score=0.4, captions=[caption("新品上市")]),
    ]


def expect_rows(page, *numbers):
    expect(page.locator("tbody th a")).to_have_text([f"ad{number}.mp4" for number in numbers])


def test_columns_sort_both_ways_with_gaps_last(show, ads):
    page = show(*ads)
    expect_rows(page, 1, 2, 10)
    for title, order in [("Interest", (2, 1, 10)), ("End card", (2, 10, 1)), ("End card", (10, 2, 1))]:
        page.locator("thead").get_by_role("button", name=title).press("Enter")
        expect_rows(page, *order)
    expect(page.locator("[aria-sort=descending]")).to_have_text("End card")


def test_tags_and_words_filter_the_rows_and_the_medians(show, ads):
    page = show(*ads)
    tags = page.get_by_role("group", name="Filter by tag")
    tags.get_by_role("button", name="animal").click()
    expect_rows(page, 1, 10)
    expect(page.locator(".value").first).to_have_text("30")
    assert page.locator(".faded").count() == 1
    tags.get_by_role("button", name="story").click()
    expect_rows(page, 10)
    page.get_by_role("searchbox").fill("新品")
    expect(page.locator("tbody")).to_have_text("No ad matches.")
    tags.get_by_role("button", name="story").click()
    expect_rows(page, 1)


def test_timelines_can_share_one_scale(show, ads):
    page = show(*ads)
    page.get_by_label("same scale").check()
    widths = [strip.bounding_box()["width"] for strip in page.locator(".strip a").all()]
    assert [width / widths[0] for width in widths] == pytest.approx([1, 3 / 9, 6 / 9], abs=0.01)


def test_an_ad_opens_with_its_key_frames_and_the_table_is_as_it_was(show, ads, spot):
    page = show(*ads, result("ad3.mp4", source=str(spot)), SONG)
    expect(page.locator(".failures li")).to_have_text("song.mp4The file has no video.")
    page.get_by_role("searchbox").fill("AD3")
    page.get_by_role("link", name="ad3.mp4").click()
    image = page.locator(".stage img")
    expect(image).to_have_js_property("naturalWidth", 96)
    first = image.get_attribute("src")
    page.get_by_role("button", name="Scene 3,").click()
    expect(image).not_to_have_attribute("src", first)
    page.go_back()
    expect_rows(page, 3)
    expect(page.get_by_role("link", name="ad3.mp4")).to_be_focused()


def test_many_ads_and_many_tags_come_a_part_at_a_time(show):
    page = show(*(result(f"ad{number}.mp4", [[f"标签{number % 82}"]]) for number in range(300)))
    assert (page.locator("tbody tr").count(), page.locator(".legend li").count()) == (250, 9)
    page.get_by_role("button", name="Show more").click()
    assert page.locator("tbody tr").count() == 300
    page.get_by_role("button", name="64 more").click()
    page.get_by_role("button", name="标签81").click()
    expect_rows(page, 81, 163, 245)


def test_hostile_text_stays_text(show):
    page = show(result(HOSTILE, [[HOSTILE]]), result("z.mp4", [["constructor"]]))
    page.locator(".filters .chips button").first.click()
    assert page.locator("tbody th a").all_text_contents() == [HOSTILE]


def test_a_report_may_hold_only_failures(show):
    page = show(SONG)
    expect(page.locator("h1")).to_have_text("No ad was analysed")
    expect(page.locator(".failures")).to_contain_text("song.mp4")
