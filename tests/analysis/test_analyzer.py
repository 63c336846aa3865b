from dataclasses import replace

import numpy as np
import pytest

from adsray.analysis.analyzer import analyze_ad
from adsray.core.results import Caption
from adsray.core.time import Span, clip_count, samples_before
from adsray.model.model import Model
from tests.made_up import WIDTH

FRAME_S = 0.125


@pytest.fixture(scope="module")
def model(trained_project):
    return Model.load(trained_project.folder / "model")


@pytest.fixture(scope="module")
def ad(trained_project):
    """Its scenes and shots meet at 4 s and at 7.5 s, and it ends at 10.5 s."""
    return trained_project.dataset().ads["ad0.mp4"]


def padded(ad, leader_s, tail_s):
    """The same ad between a leader, whose slate has words, and a tail."""
    timeline, random = ad.timeline, np.random.default_rng(0)
    end_s = leader_s + timeline.duration_s
    before = samples_before(leader_s, 2)
    after = clip_count(end_s + tail_s) - before - len(ad.picture)

    def between_noise(rows):
        return np.vstack(
            [random.random((before, rows.shape[1])), rows, random.random((after, rows.shape[1]))]
        )

    frames = round(leader_s / FRAME_S), round(tail_s / FRAME_S)
    return replace(
        ad,
        timeline=replace(
            timeline,
            duration_s=end_s + tail_s,
            frame_times_s=np.arange(0, end_s + tail_s, FRAME_S),
            frame_change=np.pad(timeline.frame_change, frames, constant_values=0.9),
            shot_changes_s=np.array([leader_s / 2, leader_s, *timeline.shot_changes_s + leader_s, end_s]),
            ad_start_s=leader_s,
            ad_end_s=end_s,
        ),
        captions=[Caption(start_s=0, end_s=leader_s, text="Slate")] * bool(leader_s),
        text=np.zeros((int(bool(leader_s)), 0), np.float16),
        **{name: between_noise(getattr(ad, name)).astype("f2") for name in ("picture", "colour", "sound")},
        encoded={name: between_noise(rows).astype("f2") for name, rows in ad.encoded.items()},
    )


@pytest.mark.parametrize(("leader_s", "tail_s"), [(3, 2), (0, 1), (2.125, 0), (1.375, 0.625), (0.125, 0.125)])
def test_a_leader_and_a_tail_change_nothing_that_is_said_of_the_ad(ad, model, leader_s, tail_s):
    alone, framed = (analyze_ad("", each, model) for each in (ad, padded(ad, leader_s, tail_s)))
    assert framed.ad_span.span == (leader_s, leader_s + 10.5)
    assert (framed.pacing, framed.seconds_by_tag) == (alone.pacing, alone.seconds_by_tag)
    assert framed.interestingness == alone.interestingness
    for now, then in zip(framed.ad_scenes + framed.ad_shots, alone.scenes + alone.shots, strict=True):
        assert now.span == (then.start_s + leader_s, then.end_s + leader_s)
        assert now.interestingness == then.interestingness
    assert [scene.tags for scene in framed.ad_scenes] == [scene.tags for scene in alone.scenes]
    outside = [(s.part, s.tags, s.interestingness, s.captions) for s in framed.scenes if s.part != "ad"]
    leader, tail = ("leader", [], None, ["Slate"]), ("tail", [], None, [])
    assert outside == [leader] * bool(leader_s) + [tail] * bool(tail_s)


@pytest.mark.parametrize("seed", range(20))
def test_any_span_leaves_scenes_and_shots_that_meet_at_its_ends(ad, model, seed):
    random = np.random.default_rng(seed)
    start_s = random.uniform(0, 10.4)
    end_s = min(start_s + random.choice([0.1, 0.4, 1, 6]), 10.5)
    timeline = replace(ad.timeline, ad_start_s=start_s, ad_end_s=end_s)
    result = analyze_ad("", replace(ad, timeline=timeline), model)
    for parts in (result.ad_scenes, result.ad_shots):
        assert (parts[0].start_s, parts[-1].end_s) == result.ad_span.span
        assert all(part.interestingness is not None for part in parts)
    assert all(scene.tags for scene in result.ad_scenes)


def flat_from_4_s(ad, first_clip=8):
    colour = ad.colour.copy()
    colour[first_clip:15] = np.eye(WIDTH)[1]
    return replace(ad, colour=colour)


@pytest.mark.parametrize("first_clip", [8, 10], ids=["cut", "fade"])
def test_a_blank_scene_has_no_tags(ad, model, first_clip):
    result = analyze_ad("", flat_from_4_s(ad, first_clip), model)
    assert [scene.present_tags for scene in result.scenes] == [["story"], [], ["card"]]


def test_a_flat_scene_with_words_or_a_short_gap_keeps_its_tags(ad, model):
    flat = flat_from_4_s(ad)
    words = replace(flat, captions=[Caption(start_s=5, end_s=6, text="Sale")], text=np.zeros((1, 0), "f2"))
    unread = replace(flat, unread_text=[Span(0, 10.5)])
    gap = flat_from_4_s(ad, first_clip=13)
    assert all(scene.tags for each in (words, unread, gap) for scene in analyze_ad("", each, model).scenes)
    assert [each.span for each in analyze_ad("", unread, model).unread_text] == [(0, 10.5)]
