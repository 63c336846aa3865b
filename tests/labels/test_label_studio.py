import json
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adsray.core.errors import AdsrayError
from adsray.core.time import Span
from adsray.labels import LabelledScene, match_videos, read_scenes
from adsray.labels.label_studio import scenes_of_ranges


def region(start, end, *tags):
    value = {"ranges": [{"start": start, "end": end}], "timelinelabels": tags}
    return {"type": "timelinelabels", "value": value}


def annotation(*results, **fields):
    return {"result": results or [region(1, 20, "story")], **fields}


def task(*annotations, **data):
    return {"data": {"video": "a.mp4", "fps": 10} | data, "annotations": annotations, "predictions": [7]}


@pytest.fixture
def read(write):
    return lambda *tasks: read_scenes(write(json.dumps(tasks), "export.json"))


def test_frames_count_from_1_and_include_the_last(read):
    scenes = read(task(annotation(region(21, 21, "no tag"), region(1, 20, "story", "people"))))
    assert scenes == {"a.mp4": [((0, 2), ("story", "people")), ((2, 2.1), ())]}


def test_what_nobody_submitted_is_left_out(read, caplog):
    others = [
        task(video="new.mp4") | {"predictions": [annotation()], "drafts": [annotation()]},
        task(annotation(was_cancelled=True), video="skipped.mp4"),
        task({"result": []}, video="empty.mp4"),
    ]
    assert list(read(task(annotation()), *others)) == ["a.mp4"]
    assert all(name in caplog.text for name in ("new.mp4", "skipped.mp4", "empty.mp4"))
    with pytest.raises(AdsrayError, match="no task has a submitted annotation"):
        read(*others)


def test_results_without_ranges_are_passed_over(read, caplog):
    others = [{"value": {"choices": ["good"]}}, {"type": "relation"}, {"value": {"timelinelabels": ["lost"]}}]
    assert read(task(annotation(*others, region(1, 20, "story")))) == {"a.mp4": [((0, 2), ("story",))]}
    assert "the label lost has no range" in caplog.text


def test_the_ground_truth_counts_or_else_the_last_one_saved(read, caplog):
    def saved(tag, day, **fields):
        return annotation(region(1, 20, tag), updated_at=f"2026-03-0{day}T10:00:00.5Z", **fields)

    tasks = task(saved("new", 2), saved("skip", 3, was_cancelled=True)), task(saved("old", 1))
    assert read(*tasks)["a.mp4"][0].tags == ("new",)
    assert "several annotations" in caplog.text
    assert read(*tasks, task(saved("true", 1, ground_truth=True)))["a.mp4"][0].tags == ("true",)


def test_ranges_on_the_sound_are_in_seconds(read):
    drawn = annotation({"value": {"start": 0, "end": 2.5, "labels": ["story"]}})
    assert read(task(drawn, fps=None)) == {"a.mp4": [((0, 2.5), ("story",))]}


@pytest.mark.parametrize(
    ("data", "name"),
    [
        ({"video": "/data/upload/3/3cc1bba8-spot.mp4"}, "spot.mp4"),
        ({"video": "upload/3/3cc1bba8-100%25.mp4"}, "100%25.mp4"),
        ({"video": "/storage-data/uploaded/?filepath=upload/3/3cc1bba8-spot.mp4"}, "spot.mp4"),
        ({"video": "/data/local-files/?d=ads/a%20b.mp4"}, "ads/a b.mp4"),
        ({"video": "https://example.com/ads/%E6%96%B0.mp4?token=1"}, "/ads/新.mp4"),
        ({"video": "s3://ads/20260301-spot.mp4"}, "s3://ads/20260301-spot.mp4"),
        ({"$undefined$": "/data/upload/3/3cc1bba8-spot.mp4", "brand": "Acme"}, "spot.mp4"),
        ({"video": "https://example.com/1", "video_name": "2026/spot.mp4"}, "2026/spot.mp4"),
    ],
)
def test_the_video_is_named_by_its_address(read, data, name):
    assert list(read({"data": data | {"frameRate": "29.97"}, "annotations": [annotation()]})) == [name]


def test_an_upload_finds_the_file_that_it_was_made_from():
    assert match_videos(["my_ad_1.mp4"], {"/ads/my ad (1).mp4": "my ad (1).mp4"}) == {
        "my_ad_1.mp4": "/ads/my ad (1).mp4"
    }


@pytest.mark.parametrize(
    ("faulty", "message"),
    [
        (task(annotation(), fps=None), r"task 1 \(a.mp4\): counts frames, but .* no usable frame rate"),
        (task(annotation(), video=None), "task 1: its data does not name one video"),
        (task(annotation(region(30, 10, "story"))), r"\(a.mp4\): result 1: ends at 1 s"),
        (task(annotation(region(1, None, "story"))), r"task 1: annotations.result.value.ranges.end"),
        (task(annotation(*[region(1, 2)] * 10_001)), "the limit for a video is 10000"),
    ],
)
def test_a_fault_is_named(read, faulty, message):
    with pytest.raises(AdsrayError, match=message):
        read(faulty)


def test_tags_with_ranges_of_their_own_are_cut_into_scenes(read):
    drawn = region(1, 100, "people"), region(2, 41, "story"), region(43, 99, "car"), region(102, 130, "card")
    assert read(task(annotation(*drawn)))["a.mp4"] == [
        ((0, 4.1), ("people", "story")),
        ((4.1, 10), ("people", "car")),
        ((10, 13), ("card",)),
    ]


def test_scenes_that_only_touch_untidily_stay_as_drawn(read):
    scenes = read(task(annotation(region(1, 48, "story"), region(41, 80, "car"), region(84, 99, "card"))))
    assert [span for span, _ in scenes["a.mp4"]] == [(0, 4.8), (4, 8), (8.3, 9.9)]


@settings(derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 100), st.integers(1, 60)), min_size=1, max_size=8))
def test_cutting_loses_no_range_and_moves_no_edge_far(drawn):
    spans = [Span(start / 10, (start + length) / 10) for start, length in [(0, 200), *drawn]]
    scenes = scenes_of_ranges([LabelledScene(span, (str(tag),)) for tag, span in enumerate(spans)])
    assert all(first.span.end_s == second.span.start_s for first, second in pairwise(scenes))
    for tag, span in enumerate(spans):
        pieces = [scene.span for scene in scenes if str(tag) in scene.tags]
        assert (pieces[0].start_s, pieces[-1].end_s) == pytest.approx(span, abs=0.501)
