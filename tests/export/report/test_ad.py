"""The report on one ad, in a browser."""

import io
import random

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from adsray.core.results import Failure, Reason, Shot, Timed
from tests.export.made_results import sentence
from tests.export.report.ads import HOSTILE, caption, result
from tests.media.videos import card, number_of

CURRENT_SCENE = ".scene[aria-current=true]"
AFTER_SEEKING = """video => new Promise((done) => {
  const isReady = () => video.error || (!video.seeking && video.readyState >= 2);
  const check = () => (isReady() ? done(video.currentTime) : setTimeout(check, 20));
  check();
})"""
FRAME = """video => {
  const canvas = Object.assign(document.createElement("canvas"), { width: 96, height: 64 });
  canvas.getContext("2d").drawImage(video, 0, 0, 96, 64);
  return [...canvas.getContext("2d").getImageData(0, 0, 96, 64).data];
}"""


def time_s(page):
    return page.locator("video").evaluate(AFTER_SEEKING)


def frame_number(page):
    return number_of(np.array(page.locator("video").evaluate(FRAME)).reshape(64, 96, 4))


def figures(page):
    return dict(zip(*(page.locator(part).all_inner_texts() for part in ("dt", ".value")), strict=True))


def test_a_click_on_a_scene_shows_its_first_frame(show, spot):
    page = show(result(source=str(spot)))
    time_s(page)
    page.get_by_role("button", name="Scene 3,").click()
    assert time_s(page) == pytest.approx(4, abs=0.01)
    # The picture follows the clock by a moment.
    assert next(filter(None, (frame_number(page) for _ in range(500)))) == 100
    expect(page.locator(CURRENT_SCENE)).to_have_text("end card")


def test_speech_has_a_lane_and_follows_the_player(show, spot):
    speech = [sentence("Try it today", 0.5, 1.5), sentence(HOSTILE.replace("\u2028", ""), 4.2, 5)]
    page = show(result(source=str(spot), language="de", speech=speech))
    time_s(page)
    expect(page.locator(".lane.voice i")).to_have_count(2)
    expect(page.get_by_text("Words heard, in German")).to_be_visible()
    page.locator("ol.speech button").last.click()
    assert time_s(page) == pytest.approx(4.2, abs=0.01)
    expect(page.locator(".now .said bdi")).to_have_text(speech[1].text)
    expect(page.locator("ol.speech [aria-current=true] bdi")).to_have_text(speech[1].text)


def test_the_lanes_the_lists_and_the_keyboard_seek(show, spot):
    page = show(result(source=str(spot)))
    time_s(page)
    slider = page.get_by_role("slider", name="Time")
    box = slider.bounding_box()
    slider.click(position={"x": box["width"] / 4, "y": box["height"] - 40})
    assert time_s(page) == pytest.approx(1.5, abs=0.03)
    page.keyboard.press("ArrowRight")
    assert 1.53 < time_s(page) < 2
    page.get_by_role("button", name="New this week").press("Enter")
    assert time_s(page) == pytest.approx(2.5, abs=0.01)
    expect(page.locator(".now")).to_contain_text("New this week")


def test_the_video_plays_with_sound_and_the_timeline_follows(show, spot):
    page = show(result(source=str(spot)))
    page.get_by_role("button", name="Scene 2,").click()
    video = page.locator("video")
    video.evaluate("video => video.play()")
    expect(video).to_have_js_property("ended", True)
    expect(page.locator(CURRENT_SCENE)).to_have_text("end card")
    assert video.evaluate("video => video.duration") == pytest.approx(6, abs=0.05)
    assert video.evaluate("video => video.webkitAudioDecodedByteCount") > 0


def test_the_pacing_is_that_of_the_tables(show):
    names = ["story", "End Card", "end_card", "推广页", "people"]
    choose = random.Random(0)
    ads = [
        result(f"{n}.mp4", [choose.sample(names, choose.randint(0, 2)) for _ in range(5)], scene_s=1 + n / 5)
        for n in range(12)
    ]
    page = show(*ads)
    for number, ad in enumerate(ads, 1):
        page.evaluate(f"location.hash = '#ad-{number}'")
        expect(page.locator(".ad h1")).to_have_text(ad.video)
        times_s, by_tag = dict(ad.pacing).values(), ad.seconds_by_tag
        shown = page.locator(".ad .value, .screen-time li > :last-child").all_inner_texts()[1:]
        assert shown == ["\N{EN DASH}" if s is None else f"{s:.1f} s" for s in [*times_s, *by_tag.values()]]


def test_hostile_text_stays_text(show):
    ad = result(
        HOSTILE, [[HOSTILE], ["__proto__"], ["室内"]], captions=[caption(HOSTILE), caption("新品上市")]
    )
    page = show(ad, Failure(video=HOSTILE, error=Reason(code="unreadable", message="<b>bold")))
    for selector in ("h1", ".scene", ".captions bdi", ".failures bdi"):
        assert page.locator(selector).first.text_content() == HOSTILE
    expect(page.locator(".scene-list")).to_contain_text("新品上市")
    expect(page.locator(".failures span")).to_have_text("<b>bold.")
    assert page.locator("img, script").count() == 2


def test_without_its_video_the_report_says_so_and_shows_the_rest(show, tmp_path):
    page = show(result(source=str(tmp_path / "gone.mp4")))
    expect(page.locator(".stage")).to_contain_text("No video: the file cannot be opened")
    page.get_by_role("button", name="Scene 2,").click()
    expect(page.locator(".now .name")).to_have_text("product shot")
    assert figures(page)["End card starts"] == "4.0 s"


def test_a_model_may_have_no_tags_and_no_interestingness(show):
    page = show(result(tags=[[], []], score=None, captions=[]))
    assert page.locator(".scene").all_text_contents() == ["scene 1", "scene 2"]
    assert page.locator(".curve, .meter").count() == 0
    assert not {"NaN", "null", "undefined", "false"} & set(page.locator("main").inner_text().split())


def test_a_still_picture_has_no_timeline(show, tmp_path):
    Image.fromarray(card()).save(tmp_path / "banner.png")
    shots = [Shot(start_s=0, end_s=0, keyframe_s=0)]
    page = show(result(tags=[["food"]], scene_s=0, shots=shots, source=str(tmp_path / "banner.png")))
    expect(page.locator(".stage img")).to_have_js_property("naturalWidth", 96)
    expect(page.locator(".now")).to_contain_text("New this week")
    assert (figures(page), page.locator(".timeline").count()) == ({"Interestingness": "50"}, 0)


def test_nothing_is_wider_than_a_phone(show, page):
    page.set_viewport_size({"width": 340, "height": 700})
    ad = result("long" * 40, [["tag" * 40]] * 3, captions=[caption("word" * 80)])
    for results in ([ad], [ad, ad]):
        assert Image.open(io.BytesIO(show(*results).screenshot(full_page=True))).width == 340


def test_in_print_a_key_frame_stands_in_for_the_player(show, spot):
    page = show(result(source=str(spot)))
    page.emulate_media(media="print")
    expect(page.locator("video")).to_be_hidden()
    expect(page.locator(".stage img")).to_be_visible()


def test_a_leader_a_tail_and_unread_text_are_marked(show):
    spans = {"ad_span": Timed(start_s=2, end_s=6), "unread_text": [Timed(start_s=4, end_s=5)]}
    page = show(result(tags=[[], ["story"], ["end_card"], []], **spans))
    assert page.locator(".scene").all_text_contents() == ["leader", "story", "end card", "tail"]
    expect(page.locator(CURRENT_SCENE)).to_have_text("story")
    expect(page.locator(".facts")).to_contain_text("2 scenes4 shots")
    expect(page.locator(".scene-list > li").first).to_contain_text("not part of the ad")
    assert figures(page)["End card starts"] == "2.0 s"
    page.get_by_role("button", name="could not be read").click()
    expect(page.locator(".now")).to_contain_text("could not be read")
