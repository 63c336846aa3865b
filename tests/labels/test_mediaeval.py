import numpy as np
import pytest

from adsray.core.errors import AdsrayError
from adsray.core.time import Span
from adsray.labels import Rating, holds_ratings, in_seconds, read_ratings, with_own_files
from adsray.labels.mediaeval import Label, read_labels, read_run
from adsray.media.timeline import Timeline

LABELS = "video_0,0-9.mp4,0,0.25,2\nvideo_0,15_10-19.jpg,1,0.5,1\n"
TIMELINE = Timeline(2.0, 64, 36, np.arange(20) / 10, np.zeros(20), np.array([1.0]))


@pytest.mark.parametrize(
    "content",
    [
        LABELS,
        f"\ufeffDevelopment set\n\nVideo,Name,Label,Score,Rank\n{LABELS}{LABELS}".replace("\n", "\r\n"),
        LABELS.replace(",", ";").replace("0.", "0,"),
        LABELS.replace(",", "\t"),
    ],
)
def test_labels_as_people_save_them(write, content):
    expected = {"0-9.mp4": Label(False, 0.25), "15_10-19.jpg": Label(True, 0.5)}
    assert read_labels(write(content)) == {"video_0": expected}


def test_a_run(write):
    assert read_run(write("video_0,0-9.mp4,1,-2e-1\n")) == {"video_0": {"0-9.mp4": -0.2}}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (LABELS, "row 1: does not hold just these 4 values"),
        ("v,0-9.mp4,0.7,1", "row 1: the third column is 1 for interesting"),
        ("v,0-9.mp4,1,nan", "row 1: 'nan' is not a number"),
        ("v,0-9.mp4,1,1\nv,0-9.mp4,1,2", "row 2: an earlier row says otherwise"),
        ("v,0-9.mp4,1,1\nv,shot2,1,2", "row 2: 'shot2' is neither"),
        ("v,9-0.mp4,1,1", "row 1: 9-0.mp4 ends before it starts"),
        ("v,0-9.mp4,1\nv,10-19.mp4,1,1", "row 1: does not hold just these 4 values"),
        ("v,shot1,1,1\nv,10-19.mp4,1,1", "has no rows of MediaEval's"),
        ("", "has no rows of MediaEval's"),
    ],
)
def test_faults(write, content, message):
    with pytest.raises(AdsrayError, match=message):
        read_run(write(content))


def test_frames_become_seconds_of_the_whole_video(write):
    ratings = with_own_files(
        read_ratings(write(LABELS + "video_0,10-19.mp4,1,0.5,1")), {"/v/video_0.mp4": "video_0.mp4"}
    )
    expected = [Rating(Span(0, 1), 0), Rating(Span(1.5, 1.6), 1), Rating(Span(1, 2), 1)]
    assert in_seconds(ratings["video_0"], TIMELINE) == expected


def test_frames_past_the_end(write):
    with pytest.raises(AdsrayError, match=r"10-21\.mp4 goes past the last frame, 19"):
        in_seconds(read_ratings(write("v,10-21.mp4,1,1,1"))["v"], TIMELINE)


def test_shots_and_key_frames_that_are_files(write):
    paths = ["video_0/movies/0-9.mp4", "video_0/images/15_10-19.jpg", "video_1/movies/0-9.mp4"]
    ratings, videos = read_ratings(write(LABELS)), {f"/set/{path}": path for path in paths}
    assert with_own_files(ratings, videos) == {paths[0]: [Rating(None, 0)], paths[1]: [Rating(None, 1)]}
    with pytest.raises(AdsrayError, match="fits both"):
        with_own_files(ratings, videos | {"/copy/video_0/0-9.mp4": "video_0/0-9.mp4"})


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (LABELS, True),
        ("image,group,fold,score\na.jpg,a,0,2.3", True),
        ("video,label\na,yes", True),
        ("video,start,end,rating\na,0,1,2", True),
        ("video,start,end,label\na,0,1,story", False),
        ('{"a": {"annotations": []}}', False),
    ],
)
def test_ratings_are_told_from_scenes(write, content, expected):
    assert holds_ratings(write(content)) is expected
