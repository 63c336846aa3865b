from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adsray.media.timeline import Timeline
from adsray.structure.joints import align, block_edges, changing_joints, cover
from tests.structure.ads import made_up_ad


@pytest.mark.parametrize(
    ("rule", "expected"), [("none", [1, 2, 3]), ("nearest", [0.9, 2.4, 3]), ("strongest", [1.2, 2, 3])]
)
def test_alignment_moves_boundaries_to_changing_frames_within_reach(rule, expected):
    change = np.zeros(40)
    change[[9, 12, 24, 31]] = 0.3, 0.9, 0.9, 0.05
    timeline = Timeline(4.0, 64, 36, np.arange(40) / 10, change, np.array([]))
    assert align(np.array([1.0, 2.0, 3.0]), timeline, rule).tolist() == expected


def test_neighbours_share_a_gap_and_a_span_that_alignment_closes_is_left_out():
    timeline = Timeline(6.2, 64, 36, np.array([0, 4.25]), np.array([0, 0.9]), np.array([4.25]))
    clips = np.array([[1, 3], [5, 8], [8, 9], [9, 11]])
    assert cover(clips, timeline, "nearest") == [(0, (0, 2)), (1, (2, 4.25)), (3, (4.25, 6.2))]


def test_a_new_look_is_a_candidate_even_without_a_shot_change():
    ad, _ = made_up_ad(0, clips=[10, 12, 8])
    joints = changing_joints(replace(ad, timeline=replace(ad.timeline, shot_changes_s=np.array([]))))
    assert {10, 22} <= set(joints)
    assert len(joints) <= 15


@settings(derandomize=True)
@given(st.integers(1, 4000), st.integers(4, 512))
def test_blocks_cover_the_ad_and_none_is_too_long(clips, longest):
    edges = block_edges(clips, longest)
    assert (edges[0], edges[-1]) == (0, clips)
    assert 1 <= np.diff(edges).min() <= np.diff(edges).max() <= longest
