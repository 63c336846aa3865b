from fractions import Fraction

import av
import numpy as np
import pytest

from adsray.media import limits, playable
from adsray.media.playable import Quality, write_playable
from adsray.media.types import SAMPLE_RATE
from tests.media.reading import read
from tests.media.videos import (
    QUARTERS,
    card,
    number_of,
    numbered,
    quarters_of,
    tone,
    write_animation,
    write_video,
)


def copy_of(path):
    target = path.with_name("copy.mp4")
    list(write_playable(path, target, read(path).timeline.duration_s, threads=1))
    return target


def test_the_codecs_are_those_that_every_browser_plays(tmp_path):
    settings = {"codec": "libvpx-vp9", "pixel_format": "yuv444p", "sound_codec": "libopus"}
    source = write_video(tmp_path / "odd.webm", [card(97, 65)] * 25, sound=tone(1, channels=2), **settings)
    with av.open(copy_of(source)) as copy:
        video, sound = copy.streams
        assert (video.codec.canonical_name, video.profile, video.pix_fmt) == ("h264", "Main", "yuv420p")
        assert (sound.codec.canonical_name, sound.profile) == ("aac", "LC")


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("film.mp4", {"fps": Fraction(24000, 1001)}),
        ("smooth.mkv", {"fps": 60}),
        ("late.ts", {"ticks": range(250, 290)}),
        ("uneven.mp4", {"ticks": [*range(20), *range(60, 100, 2)]}),
    ],
)
def test_the_copy_keeps_the_clock(tmp_path, name, settings):
    source = write_video(tmp_path / name, numbered(40), **settings)
    original, copy = read(source), read(copy_of(source))
    assert copy.timeline.frame_times_s == pytest.approx(original.timeline.frame_times_s, abs=6e-4)
    assert copy.timeline.duration_s == pytest.approx(original.timeline.duration_s, abs=1e-3)
    with av.open(tmp_path / "copy.mp4") as file:
        assert [number_of(frame.to_ndarray(format="rgb24")) for frame in file.decode()] == list(range(40))


def test_an_animation_gets_a_copy(tmp_path):
    copy = read(copy_of(write_animation(tmp_path / "banner.webp", numbered(3), [500, 1000, 500])))
    assert ([number_of(picture) for picture in copy.pictures], copy.timeline.duration_s) == ([0, 1, 1, 2], 2)


def test_the_sound_starts_when_it_did(tmp_path):
    source = write_video(tmp_path / "spot.mp4", numbered(50), sound=tone(1.5, after_s=0.5), sound_start_s=0.5)
    loud = np.flatnonzero(np.abs(read(copy_of(source)).sound) > 0.2)
    assert loud[0] / SAMPLE_RATE == pytest.approx(1, abs=0.02)


def test_the_copy_is_upright_with_square_pixels_and_true_colours(tmp_path):
    source = write_video(tmp_path / "a.mp4", [card()] * 5, turn=(90, False), sample_aspect_ratio=Fraction(2))
    with av.open(copy_of(source)) as copy:
        frame = next(copy.decode(video=0))
    assert (frame.width, frame.height, frame.rotation) == (64, 192, 0)
    assert np.abs(quarters_of(frame.to_ndarray(format="rgb24")) - np.rot90(QUARTERS)).max() < 8


def test_noise_stays_within_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(playable, "MOST_BYTES", 250_000)
    noise = np.random.default_rng(0).integers(0, 256, (150, 96, 128, 3), np.uint8)
    source = write_video(
        tmp_path / "noise.mp4", noise, fps=5, sound=tone(30), options={"preset": "ultrafast"}
    )
    assert 100_000 < copy_of(source).stat().st_size <= 250_000


def test_the_longest_video_still_gets_a_picture_worth_watching():
    quality = Quality.for_length(limits.MAX_DURATION_S)
    assert quality.side >= 240
    assert quality.video_bit_rate > quality.sound_bit_rate
