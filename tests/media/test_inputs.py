import os
import time

import fsspec
import pytest

from adsray.core.errors import AdsrayError
from adsray.media.inputs import find_videos


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=["disk", "bucket"])
def root(request, tmp_path):
    return str(tmp_path) if request.param == "disk" else f"memory://{tmp_path}"


def make(root, *names):
    for name in names:
        files, path = fsspec.url_to_fs(f"{root}/{name}", auto_mkdir=True)
        files.pipe_file(path, b"video")


def names(*inputs):
    return [source.name for source in find_videos(inputs)]


def test_a_folder_as_people_have_it(root):
    videos = ["LOUD.MOV", "café crème.mp4", "q1/spot.mp4", "q2/spot.mp4", "x.mp4/spot [v2].webm", "广告.mkv"]
    clutter = [".DS_Store", "._LOUD.MOV", ".trash/old.mp4", "__MACOSX/q1/spot.mp4", "notes.txt", "loud.jpg"]
    make(root, *videos, *clutter)
    assert names(root) == names(f"{root}/") == videos
    first = find_videos([root])[0]
    assert (first.address, first.size) == (f"{root}/LOUD.MOV", 5)


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("*.mp4", ["a.mp4"]),
        ("**/*.mp4", ["a.mp4", "q1/b.mp4", "q1/deep/c.mp4"]),
        ("q?/*.m*", ["q1/b.mp4", "q2/d.mov"]),
        ("q*", ["q1/b.mp4", "q1/deep/c.mp4", "q2/d.mov"]),
        ("q1/*/c.mp4", ["deep/c.mp4"]),
    ],
)
def test_globs(root, pattern, expected):
    make(root, "a.mp4", "a.txt", "q1/b.mp4", "q1/deep/c.mp4", "q2/d.mov")
    assert names(f"{root}/{pattern}") == expected


def test_brackets_in_real_names_are_no_glob(root):
    make(root, "[2026]/spot [1].mp4", "[2026]/spot 1.mp4", "2/other.mp4")
    assert names(f"{root}/[2026]/spot [1].mp4") == ["spot [1].mp4"]
    assert names(f"{root}/[2026]") == names(f"{root}/[2026]/*.mp4") == ["spot 1.mp4", "spot [1].mp4"]


def test_pictures_are_taken_but_for_thumbnails_which_are_named(root, caplog):
    ads = ["ad.mp4", "ad_300x250.png", "banners/A.JPG", "banners/ad.webp", "poster.jpg"]
    thumbnails = ["Ad.jpg", "ad.mp4.png", "ad_thumb2.jpg", "thumbs/ad.jpg"]
    make(root, *ads, *thumbnails, "banners/._b.webp")
    assert names(root) == ads
    assert all(name in caplog.text for name in thumbnails)
    assert names(f"{root}/*.jpg") == ["Ad.jpg", "ad_thumb2.jpg", "poster.jpg"]


def test_an_empty_video_hides_no_picture(tmp_path):
    make(tmp_path, "a.png", "b.jpg")
    (tmp_path / "a.mp4").touch()
    assert names(tmp_path) == ["a.mp4", "a.png", "b.jpg"]


def test_two_colons_are_part_of_a_name(tmp_path):
    make(tmp_path, "ads/other.mp4")
    (tmp_path / "ads/acme::spring.mp4").write_bytes(b"video")
    assert names("ads") == names("ads/acme::spring.mp4", "ads/o*") == ["acme::spring.mp4", "other.mp4"]


def test_a_file_replaced_with_its_size_and_time_kept_has_another_stamp(tmp_path):
    path = tmp_path / "ad.mp4"
    stamps = []
    for content in (b"first", b"other"):
        time.sleep(0.02)  # The clock of file times is coarse.
        path.write_bytes(content)
        os.utime(path, (0, 0))
        stamps += [find_videos([path])[0].stamp for _ in range(2)]
    assert stamps[0] == stamps[1] != stamps[2]


def test_a_named_file_is_taken_whatever_its_name(root):
    make(root, ".upload")
    assert names(f"{root}/.upload") == [".upload"]


def test_each_address_once_and_each_name_once(tmp_path):
    make(tmp_path, "a/ads/spot.mp4", "a/ads/only.mp4", "b/ads/spot.mp4")
    found = names("a/ads", tmp_path / "b/ads", "./a/ads/spot.mp4", "b/../a/ads/*.mp4")
    assert found == ["a/ads/spot.mp4", "b/ads/spot.mp4", "only.mp4"]


def test_links_are_followed_but_not_in_circles(tmp_path):
    make(tmp_path, "archive/real.mp4", "ads/own.mp4")
    links = {"file.mp4": "archive/real.mp4", "folder": "archive", "loop": "ads", "broken.mp4": "gone.mp4"}
    for name, target in links.items():
        (tmp_path / "ads" / name).symlink_to(tmp_path / target)
    assert names("ads") == ["broken.mp4", "file.mp4", "folder/real.mp4", "own.mp4"]
    before = find_videos(["ads"])[1]
    os.utime("archive/real.mp4", (0, 0))
    assert before.size == 5
    assert before.stamp != find_videos(["ads"])[1].stamp


@pytest.mark.parametrize(
    ("given", "cause"), [("gone", "no such file"), ("docs", "no videos"), ("docs/*.mp4", "no videos")]
)
def test_an_input_without_videos_is_named(root, given, cause):
    make(root, "docs/notes.txt", "ad.mp4")
    with pytest.raises(AdsrayError, match=cause) as caught:
        find_videos([f"{root}/ad.mp4", f"{root}/{given}"])
    assert given in str(caught.value)


def test_an_empty_input_is_not_the_working_folder(tmp_path):
    make(tmp_path, "ad.mp4")
    with pytest.raises(AdsrayError, match="empty"):
        find_videos([""])
