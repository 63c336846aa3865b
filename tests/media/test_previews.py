import io

import numpy as np
import pytest
from PIL import Image

from adsray.core.errors import VideoError
from adsray.media.decoding import Player
from adsray.media.previews import previews, shrunk, to_webp
from tests.media.reading import read
from tests.media.videos import (
    QUARTERS,
    card,
    copy_from,
    footage,
    number_of,
    numbered,
    quarters_of,
    write_animation,
    write_video,
)

SHORT_GROUPS = {"x264-params": "keyint=20:min-keyint=20:scenecut=0"}
OPEN_GROUPS = {"x264-params": "keyint=20:min-keyint=20:scenecut=0:open-gop=1:b-adapt=0"}
UNEVEN = np.cumsum(np.random.default_rng(0).choice([1, 1, 1, 2, 40], 200)).tolist()


def shown(path, times_s, side=480):
    return [np.asarray(Image.open(io.BytesIO(webp))) for webp in previews(path, times_s, side, threads=1)]


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("plain.mp4", {"options": SHORT_GROUPS}),
        ("open.mp4", {"options": OPEN_GROUPS}),
        ("uneven.mp4", {"options": OPEN_GROUPS, "ticks": UNEVEN}),
        ("late.mov", {"options": SHORT_GROUPS, "ticks": range(250, 450)}),
        ("parts.mp4", {"options": SHORT_GROUPS, "container_options": {"movflags": "frag_keyframe"}}),
        ("hevc.mp4", {"codec": "libx265", "gop_size": 20}),
        ("film.mkv", {"options": SHORT_GROUPS, "fps": 24}),
        ("broadcast.ts", {"options": SHORT_GROUPS, "ticks": range(40, 240)}),
        ("old.avi", {"codec": "mpeg4", "max_b_frames": 2}),
    ],
)
def test_a_time_gives_the_frame_that_the_analysis_saw_then(tmp_path, name, settings):
    path = write_video(tmp_path / name, numbered(200), **settings)
    starts_s = read(path).timeline.frame_times_s.round(3)
    random = np.random.default_rng(1)
    for numbers in ([0, 59, 60, 121, 199], *(sorted(random.integers(0, 200, 6)) for _ in range(5))):
        assert [number_of(picture) for picture in shown(path, starts_s[numbers])] == numbers


def test_a_trimmed_video_starts_at_its_first_whole_frame(tmp_path):
    whole = write_video(tmp_path / "whole.ts", numbered(100), options=SHORT_GROUPS)
    trimmed = copy_from(whole, tmp_path / "trimmed.ts", first_packet=10)
    assert [number_of(picture) for picture in shown(trimmed, [0, 2, 99])] == [20, 70, 99]


def test_an_mp4_is_not_decoded_from_end_to_end(tmp_path, monkeypatch):
    path = write_video(tmp_path / "spot.mp4", numbered(250), options=SHORT_GROUPS)
    step, steps = Player.step, []
    monkeypatch.setattr(Player, "step", lambda player: steps.append(1) or step(player))
    assert [number_of(picture) for picture in shown(path, [5.2, 9.2])] == [130, 230]
    assert len(steps) < 40


def test_pictures_are_upright_and_small(tmp_path):
    [picture] = shown(write_video(tmp_path / "phone.mp4", [card()] * 3, turn=(90, False)), [0], side=48)
    assert picture.shape == (48, 32, 3)
    assert np.abs(quarters_of(picture) - np.rot90(QUARTERS)).max() < 16


def test_a_still_is_its_own_preview(tmp_path):
    Image.fromarray(card(960, 640)).save(tmp_path / "banner.png")
    assert [picture.shape for picture in shown(tmp_path / "banner.png", [0])] == [(320, 480, 3)]


def test_an_animation_has_a_preview_for_each_moment(tmp_path):
    path = write_animation(tmp_path / "banner.gif", numbered(3), [500, 1500, 1000])
    assert [number_of(picture) for picture in shown(path, [0.4, 0.5, 1.9, 2.5])] == [0, 1, 1, 2]


def test_a_playlist_opens_no_other_file(tmp_path):
    write_video(tmp_path / "private.mp4", numbered(5))
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile private.mp4\n")
    with pytest.raises(VideoError, match="not a video"):
        shown(tmp_path / "list.mp4", [0])


@pytest.mark.parametrize("most_bytes", [400, 1500, 6000])
def test_a_picture_shrinks_to_fit(most_bytes):
    picture = Image.fromarray(footage(0, 1, width=480, height=270)[0])
    assert most_bytes / 8 < len(shrunk(to_webp(picture, 480), most_bytes)) <= most_bytes
