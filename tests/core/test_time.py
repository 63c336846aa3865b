from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adsray.core.time import Span, clip_count, clip_middle_s, clips_of, iou, split_at

durations = st.floats(0.01, 100)
quick = settings(derandomize=True, max_examples=100, deadline=None)


@quick
@given(st.lists(st.floats(-5, 105)), durations)
def test_split_at_covers_the_video(boundaries_s, duration_s):
    spans = split_at(boundaries_s, duration_s)
    assert (spans[0].start_s, spans[-1].end_s) == (0, round(duration_s, 3))
    assert all(first.end_s == second.start_s for first, second in pairwise(spans))
    assert all(span.duration_s > 0 for span in spans)


@quick
@given(durations, st.floats(0, 1), st.floats(0, 1))
def test_a_span_has_the_clips_whose_pictures_lie_in_it_or_else_one(duration_s, one, other):
    span, count = Span(*sorted([one * duration_s, other * duration_s])), clip_count(duration_s)
    inside = [clip for clip in range(count) if span.start_s <= clip_middle_s(clip) < span.end_s]
    found = list(range(count)[clips_of(span, count)])
    assert found == inside if inside else len(found) == 1


@pytest.mark.parametrize(("duration_s", "clips"), [(0, 1), (0.1, 1), (0.75, 1), (0.76, 2), (15, 30)])
def test_clip_count(duration_s, clips):
    assert clip_count(duration_s) == clips


def test_iou():
    others = np.array([[0.0, 2], [1, 3], [2, 4]])
    assert iou(np.array([0.0, 2]), others) == pytest.approx([1, 1 / 3, 0])
