"""The contract of both readers: each awkward file is read as a player shows it, or decord refuses it."""

import csv
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adsray.core.errors import VideoError
from tests.media.reading import read, refusal
from tests.media.videos import QUARTERS, card, copy_from, number_of, numbered, quarters_of, title, write_video

FORMATS = Path(__file__).parents[3] / "shared" / "data" / "formats"


def numbers(video):
    return [number_of(picture) for picture in video.pictures]


def refuses(reader, path, fault):
    """Whether the reader is decord, which must then refuse the file and say why."""
    if reader == "decord":
        error = refusal(path, reader)
        assert error.code == "unsupported_by_reader"
        assert fault in error.message
    return reader == "decord"


def read_unless_refused(path, reader):
    try:
        return read(path, reader)
    except VideoError as error:
        if reader == "decord" and error.code == "unsupported_by_reader":
            return None
        raise


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("h264.mp4", {}),
        ("no_ending", {"container": "mp4"}),
        ("really_matroska.mp4", {"container": "matroska"}),
        ("fragments.mp4", {"container_options": {"movflags": "frag_keyframe+empty_moov"}}),
        ("hevc_10_bit.mov", {"codec": "libx265", "pixel_format": "yuv420p10le"}),
        ("prores.mov", {"codec": "prores_ks", "pixel_format": "yuv422p10le"}),
        ("vp9.webm", {"codec": "libvpx-vp9"}),
        ("late_start.mp4", {"ticks": range(250, 300)}),
    ],
)
def test_pictures_are_the_frames_on_screen_at_clip_middles(tmp_path, reader, name, settings):
    video = read(write_video(tmp_path / name, numbered(50), **settings), reader)
    assert numbers(video) == [6, 18, 31, 43]
    assert video.timeline.frame_times_s == pytest.approx(np.arange(50) / 25)
    assert (video.timeline.duration_s, video.timeline.width, video.timeline.height) == (2, 96, 64)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("no_duration.webm", {"codec": "libvpx-vp9", "container_options": {"live": "1"}}),
        ("reordered.avi", {}),
        ("broadcast.ts", {}),
        ("dvd.mpg", {"codec": "mpeg2video"}),
        ("flash.flv", {}),
        ("master.mxf", {"codec": "mpeg2video"}),
        ("windows.wmv", {"codec": "wmv2"}),
        ("free.ogv", {"codec": "libvpx"}),
    ],
)
def test_other_containers(tmp_path, reader, name, settings):
    if video := read_unless_refused(write_video(tmp_path / name, numbered(50), **settings), reader):
        assert numbers(video) == [6, 18, 31, 43]
        assert video.timeline.duration_s == 2


def test_av1(tmp_path, reader):
    path = write_video(tmp_path / "av1.mp4", numbered(25), codec="libsvtav1")
    if not refuses(reader, path, "AV1"):
        assert numbers(read(path)) == [6, 18]


def test_threads_change_nothing(tmp_path, reader):
    path = write_video(tmp_path / "ad.mp4", numbered(50))
    assert np.array_equal(read(path, reader, threads=3).pictures, read(path, reader).pictures)


@pytest.mark.parametrize("degrees", [0, 90, 180, -90])
@pytest.mark.parametrize("mirrored", [False, True])
def test_turns_and_mirroring(tmp_path, reader, degrees, mirrored):
    path = write_video(tmp_path / "phone.mp4", [card()] * 3, turn=(degrees, mirrored))
    if mirrored and refuses(reader, path, "mirroring"):
        return
    video = read(path, reader)
    turned = np.rot90(QUARTERS, degrees // 90)
    assert quarters_of(video.pictures[0]) == pytest.approx(turned[:, ::-1] if mirrored else turned, abs=6)
    size = (64, 96) if degrees % 180 else (96, 64)
    assert (video.timeline.width, video.timeline.height) == video.pictures[0].shape[1::-1] == size


@pytest.mark.parametrize(
    ("stored", "settings", "displayed", "picture"),
    [
        ((96, 64), {"sample_aspect_ratio": Fraction(4, 3)}, (128, 64), (128, 64)),
        ((96, 64), {"sample_aspect_ratio": Fraction(4, 3), "turn": (90, False)}, (64, 128), (64, 128)),
        ((97, 65), {"pixel_format": "yuv444p"}, (97, 65), (97, 65)),
        ((1920, 96), {}, (1920, 96), (1280, 64)),
    ],
)
def test_sizes(tmp_path, reader, stored, settings, displayed, picture):
    video = read(write_video(tmp_path / "ad.mp4", [card(*stored)] * 3, **settings), reader)
    assert (video.timeline.width, video.timeline.height) == displayed
    assert video.pictures[0].shape[1::-1] == picture


@pytest.mark.parametrize(
    "settings",
    [
        {"colorspace": 1, "color_range": 1},
        {"colorspace": 6, "color_range": 1},
        {"colorspace": 1, "color_range": 2},
        {"codec": "libx264rgb", "pixel_format": "rgb24"},
    ],
)
def test_matrix_and_range(tmp_path, reader, settings):
    video = read(write_video(tmp_path / "ad.mp4", [card()] * 3, **settings), reader)
    assert quarters_of(video.pictures[0]) == pytest.approx(QUARTERS, abs=6)


def test_a_reserved_matrix_tag_is_ignored(tmp_path):
    video = read(write_video(tmp_path / "ad.mp4", [card()] * 3, colorspace=3, color_range=2))
    assert quarters_of(video.pictures[0]) == pytest.approx(QUARTERS, abs=6)


def test_hdr_is_mapped(tmp_path, reader):
    # In PQ, 58% is the white of paper and 25% is a deep shadow. Mapping pulls them apart.
    picture = np.full((64, 96, 3), 148, np.uint8)
    picture[32:] = 64
    tags = {"colorspace": 9, "color_primaries": 9, "color_trc": 16}
    path = write_video(tmp_path / "hdr.mp4", [picture] * 15, pixel_format="yuv420p10le", **tags)
    if not refuses(reader, path, "HDR"):
        white, shadow = quarters_of(read(path).pictures[0])[:, 0]
        assert white.min() > 148
        assert shadow.max() < 50


@pytest.mark.parametrize("ink", [0, 128, 255])
@pytest.mark.parametrize(
    ("name", "codec", "pixel_format"),
    [
        ("prores.mov", "prores_ks", "yuva444p10le"),
        ("vp9.webm", "libvpx-vp9", "yuva420p"),
        ("png.mov", "png", "rgba"),
        ("animation.mov", "qtrle", "argb"),
    ],
)
def test_text_on_transparency_shows(tmp_path, reader, name, codec, pixel_format, ink):
    frames = [title((ink, ink, ink, 255), (ink, ink, ink, 0))] * 3
    path = write_video(tmp_path / name, frames, codec=codec, pixel_format=pixel_format)
    if video := read_unless_refused(path, reader):
        written = video.pictures[0][frames[0][..., 3] > 0]
        assert abs(np.median(written) - video.pictures[0][0, 0, 0]) > 100


def test_what_transparency_hides_starts_no_shot(tmp_path):
    frames = [
        np.dstack([picture, title()[..., 0] * 0]) for picture in (card(), card()[::-1]) for _ in range(25)
    ]
    video = read(write_video(tmp_path / "png.mov", frames, codec="png", pixel_format="rgba"))
    assert (len(video.timeline.shots), np.ptp(video.pictures)) == (1, 0)


def test_an_unused_fourth_byte_is_no_transparency(tmp_path):
    frames = [np.dstack([card(), 0 * card()[..., 0]])] * 3
    video = read(write_video(tmp_path / "raw.avi", frames, codec="rawvideo", pixel_format="bgra"))
    assert quarters_of(video.pictures[0]) == pytest.approx(QUARTERS, abs=6)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("master.mov", {"timecode": "10:00:00:00"}),
        ("master.mxf", {"timecode": "09:59:30:12", "codec": "mpeg2video"}),
        ("ntsc.mp4", {"timecode": "01:00:00;00", "fps": Fraction(30000, 1001)}),
        ("copy.mkv", {"timecode": "10:00:00:00"}),
        ("plain.mp4", {}),
    ],
)
def test_the_timecode_is_the_files_own(tmp_path, name, settings):
    timeline = read(write_video(tmp_path / name, numbered(5), **settings)).timeline
    assert (timeline.timecode, timeline.sound_channels) == (settings.get("timecode"), 0)


def test_interlacing_leaves_no_comb(tmp_path, reader):
    frames = np.zeros((12, 64, 96, 3), np.uint8)
    for field in range(24):
        frames[field // 2, field % 2 :: 2, 4 * field : 4 * field + 8] = 255
    path = write_video(tmp_path / "tv.mp4", frames, options={"x264-params": "tff=1"})
    if not refuses(reader, path, "deinterlace"):
        picture = read(path).pictures[0].astype(int)
        assert picture.max() > 200
        assert np.abs(np.diff(picture[8:-8], axis=0)).max() < 40


def test_a_clip_shorter_than_one_sample_gives_its_last_frame(tmp_path, reader):
    video = read(write_video(tmp_path / "blink.mp4", numbered(3)), reader)
    assert (numbers(video), video.timeline.duration_s) == ([2], 0.12)


def test_a_held_frame_is_sampled_again(tmp_path, reader):
    path = write_video(tmp_path / "slides.mp4", numbered(4), ticks=[0, 5, 45, 60], options={"bf": "0"})
    video = read(path, reader)
    assert (numbers(video), video.timeline.duration_s) == ([1, 1, 1, 1, 2], 2.44)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(fps=st.sampled_from([12, 24, 25, 60]), gaps=st.lists(st.integers(1, 20), max_size=20))
def test_any_frame_times(tmp_path_factory, fps, gaps):
    ticks = np.cumsum([0, *gaps]).tolist()
    path = tmp_path_factory.mktemp("vfr") / "ad.mp4"
    video = read(write_video(path, numbered(len(ticks)), fps=fps, ticks=ticks, options={"bf": "0"}))
    middles = (np.arange(len(video.pictures)) + 0.5) * fps / 2
    assert numbers(video) == (np.searchsorted(ticks, middles, "right") - 1).tolist()
    assert video.timeline.duration_s == pytest.approx((ticks[-1] + 1) / fps, abs=1e-5)


def test_an_edit_list_hides_the_frames_before_zero(tmp_path, reader):
    path = write_video(tmp_path / "trimmed.mp4", numbered(35), ticks=range(-10, 25))
    if not refuses(reader, path, "edit list"):
        video = read(path)
        assert (numbers(video), video.timeline.duration_s) == ([16, 28], 1)


@pytest.mark.parametrize("ending", [".ts", ".mkv", ".mp4"])
@pytest.mark.parametrize("open_gop", [0, 1])
def test_a_recording_starts_at_its_first_keyframe(tmp_path, ending, open_gop):
    whole = write_video(
        tmp_path / "whole.mp4",
        numbered(75),
        options={"x264-params": f"keyint=25:scenecut=0:repeat-headers=1:open-gop={open_gop}"},
    )
    video = read(copy_from(whole, tmp_path / f"recorded{ending}", first_packet=10))
    assert numbers(video) == [31, 43, 56, 68]


def test_spliced_broadcasts_play_on(tmp_path):
    frames = numbered(75)
    parts = [
        write_video(
            tmp_path / "part.ts", frames[first : first + 25], ticks=range(tick, tick + 25)
        ).read_bytes()
        for first, tick in [(0, 100), (25, 10), (50, 900_000)]
    ]
    (tmp_path / "break.ts").write_bytes(b"".join(parts))
    video = read(tmp_path / "break.ts")
    assert (numbers(video), video.timeline.duration_s) == ([6, 18, 31, 43, 56, 68], 3)


def test_a_change_of_size_midway_keeps_the_first(tmp_path):
    parts = [write_video(tmp_path / "part.ts", numbered(25, width, 64)).read_bytes() for width in (96, 192)]
    (tmp_path / "break.ts").write_bytes(b"".join(parts))
    video = read(tmp_path / "break.ts")
    assert (numbers(video), video.pictures[-1].shape) == ([6, 18, 6, 18], (64, 96, 3))


def test_a_false_duration_is_ignored(tmp_path):
    path = write_video(tmp_path / "ad.mp4", numbered(25))
    content = bytearray(path.read_bytes())
    at = content.index(b"mvhd") + 20
    content[at : at + 4] = b"\x7f\xff\xff\xff"
    path.write_bytes(content + b"a phone's own trailer")
    assert read(path).timeline.duration_s == 1


def test_light_modules_load_no_decoder():
    modules = ", ".join(f"adsray.media.{name}" for name in ("inputs", "limits", "timeline", "types"))
    code = f"import sys, {modules}; sys.exit('av' in sys.modules or 'cv2' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.skipif(not FORMATS.exists(), reason="the collection of awkward files is not beside the project")
def test_files_from_the_wild(reader):
    with (FORMATS / "EXPECTED.tsv").open() as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if row["duration_s"]]
    for row in rows:
        if video := read_unless_refused(FORMATS / row["file"], reader):
            found = video.timeline.duration_s, video.timeline.width / video.timeline.height
            assert found == pytest.approx((float(row["duration_s"]), float(row["aspect"])), abs=0.025), row
