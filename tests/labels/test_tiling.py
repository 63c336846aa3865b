from itertools import accumulate, pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adsray.core.errors import AdsrayError
from adsray.core.time import Span
from adsray.labels import LabelledScene, tile


def scenes(*spans):
    return [LabelledScene(Span(*span), (str(number),)) for number, span in enumerate(spans)]


def test_scenes_meet_in_the_middle_and_reach_both_ends():
    assert tile(scenes((0.2, 4), (5, 8.25), (7.75, 10.4)), 10) == scenes((0, 4.5), (4.5, 8), (8, 10))


@settings(derandomize=True)
@given(st.lists(st.tuples(st.floats(1.5, 9), st.floats(-0.3, 0.3), st.floats(-0.3, 0.3)), min_size=1))
def test_untidy_scenes_tile_near_their_places_and_then_stay(parts):
    joints = [0, *accumulate(length for length, _, _ in parts)]
    exact = list(pairwise(joints))
    untidy = scenes(*((max(a + p[1], 0), b + p[2]) for (a, b), p in zip(exact, parts, strict=True)))
    tiled = tile(untidy, joints[-1])
    assert [0, *(scene.span.end_s for scene in tiled)] == [
        *(scene.span.start_s for scene in tiled),
        joints[-1],
    ]
    assert [scene.span.start_s for scene in tiled] == pytest.approx(joints[:-1], abs=0.301)
    assert [scene.tags for scene in tiled] == [scene.tags for scene in untidy]
    assert tile(tiled, joints[-1]) == tiled


@pytest.mark.parametrize(
    ("spans", "message"),
    [
        ([], "no scenes"),
        ([(3, 10)], "3 s before scene 1"),
        ([(0, 7)], "3 s between scene 1 .* and the video's end"),
        ([(0, 2), (5, 10)], r"3 s between scene 1 \(0 to 2 s\) and scene 2"),
        ([(0, 6), (4, 10)], "overlap by 2 s"),
        ([(0, 10), (9.5, 9.8)], "one inside the other"),
        ([(0, 5), (5, 12)], "scene 2 .* past the video's end at 10 s"),
        ([(0, 10), (10, 10.5)], "scene 2 .* past the video's end"),
        ([(0, 10.8), (9.9, 10.9)], "scene 2 .* no time of its own"),
    ],
)
def test_what_is_ambiguous_names_the_scene(spans, message):
    with pytest.raises(AdsrayError, match=message):
        tile(scenes(*spans), 10)
