import pytest

from adsray.core.errors import AdsrayError
from adsray.labels import match_videos

ROOT = "s3://bucket/ads/"
NAMES = [
    "x.mp4",
    "a/x.mp4",
    "a/y.mp4",
    "b/y.mp4",
    "b/café.mov",
    "Z.mp4",
    "z.mp4",
    "v1.2.mp4",
    "w.mp4",
    "w.mov",
]
VIDEOS = {ROOT + name: name for name in NAMES}


@pytest.mark.parametrize(
    ("wanted", "name"),
    [
        ("x.mp4", "x.mp4"),
        (".\\a\\y.mp4", "a/y.mp4"),
        ("ads/b/y.mp4", "b/y.mp4"),
        (ROOT + "a/x.mp4", "a/x.mp4"),
        ("cafe\u0301.mov", "b/café.mov"),
        ("CAFÉ.MOV", "b/café.mov"),
        ("café", "b/café.mov"),
        ("Z.mp4", "Z.mp4"),
        ("v1.2", "v1.2.mp4"),
        ("C:\\Users\\me\\a\\x.mp4", "a/x.mp4"),
    ],
)
def test_found(wanted, name):
    assert match_videos([wanted], VIDEOS) == {wanted: ROOT + name}


@pytest.mark.parametrize("wanted", ["c/y.mp4", "a/café.mov", "café.mp4", "v1", ""])
def test_left_out(wanted):
    assert match_videos([wanted], VIDEOS) == {}


def test_labels_for_a_folder_that_was_not_given_take_no_other_folders_video():
    assert match_videos(["a/x.mp4", "b/x.mp4"], {"/ads/b/x.mp4": "x.mp4"}) == {"b/x.mp4": "/ads/b/x.mp4"}


@pytest.mark.parametrize("wanted", ["y.mp4", "z.MP4", "w"])
def test_an_ambiguous_name(wanted):
    with pytest.raises(AdsrayError, match=f"more than one video.*\n  - {wanted}: s3"):
        match_videos([wanted], VIDEOS)


def test_two_names_for_one_video():
    with pytest.raises(AdsrayError, match=r"café, b/café\.mov"):
        match_videos(["café", "b/café.mov"], VIDEOS)
