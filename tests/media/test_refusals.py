import av
import numpy as np
import pytest

from adsray.core.errors import VideoError
from adsray.media import limits
from adsray.media.decoding import VideoPass
from tests.media.conftest import NO_DECORD
from tests.media.reading import refusal
from tests.media.videos import card, footage, numbered, tone, write_song_with_cover, write_video

KINDS = {
    "index_last.mp4": {},
    "index_first.mp4": {"container_options": {"movflags": "faststart"}},
    "fragments.mp4": {"container_options": {"movflags": "frag_every_frame+empty_moov"}},
    "ad.mkv": {},
    "live.webm": {"codec": "libvpx", "container_options": {"live": "1"}},
    "ad.avi": {"codec": "mpeg4"},
    "ad.ts": {},
    "ad.mpg": {"codec": "mpeg2video"},
    "ad.flv": {},
    "ad.mxf": {"codec": "mpeg2video"},
    "ad.wmv": {"codec": "wmv2"},
    "ad.ogv": {"codec": "libvpx"},
}


def write_kind(folder, name):
    return write_video(folder / name, footage(0, 75, speed=3), **KINDS[name])


def overwrite(path, start, end):
    content = bytearray(path.read_bytes())
    content[start:end] = bytes(end - start)
    path.write_bytes(content)


@pytest.mark.parametrize("name", KINDS)
def test_a_cut_off_file(tmp_path, reader, name):
    path = write_kind(tmp_path, name)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3 | 1])
    error = refusal(path, reader)
    assert error.code == "truncated"
    assert "cut off" in error.message


@pytest.mark.parametrize("name", sorted(set(KINDS) - {"ad.wmv", "ad.ogv"}))
@pytest.mark.parametrize("threads", [1, 2])
def test_a_hole_in_the_middle(tmp_path, name, threads):
    path = write_kind(tmp_path, name)
    size = path.stat().st_size
    overwrite(path, size // 2, size * 2 // 3)
    assert "damaged" in refusal(path, threads=threads).message


@pytest.mark.parametrize("kind", ["video", "audio"])
def test_damage_is_reported_with_its_track_and_time(tmp_path, reader, kind):
    path = write_video(tmp_path / "ad.mp4", numbered(75), sound=tone(3), options={"bf": "0"})
    with av.open(path) as container:
        packet = next(packet for packet in container.demux({kind: 0}) if packet.pts * packet.time_base >= 2)
    overwrite(path, packet.pos, packet.pos + packet.size)
    assert refusal(path, reader).code in {"unreadable", "unsupported_by_reader"}
    error = refusal(path)
    assert error.code == "unreadable"
    assert error.message.startswith(f"the {kind} track is damaged near 2.")


@pytest.mark.parametrize(
    ("content", "code"),
    [(b"", "empty_file"), (b"<html>403 Forbidden</html>", "unreadable"), (bytes(5000), "unreadable")],
    ids=["empty", "web page", "zeros"],
)
def test_what_is_no_video(tmp_path, reader, content, code):
    (tmp_path / "ad.mp4").write_bytes(content)
    assert refusal(tmp_path / "ad.mp4", reader).code == code


def test_a_missing_file(tmp_path):
    assert "No such file" in refusal(tmp_path / "gone.mp4").message


def test_sound_alone(tmp_path, reader):
    song = write_video(tmp_path / "song.mp4", [], sound=tone(1))
    assert refusal(song, reader).code == "no_video_track"
    assert refusal(write_song_with_cover(tmp_path / "album.mp4"), reader).code == "no_video_track"


@pytest.mark.parametrize("name", ["list.mp4", "list.m3u8", "list.ffconcat"])
@pytest.mark.parametrize(
    "playlist",
    [
        "ffconcat version 1.0\nfile other.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nother.ts\n#EXT-X-ENDLIST\n",
    ],
    ids=["concat", "hls"],
)
def test_a_playlist_opens_no_other_file(tmp_path, reader, name, playlist):
    write_video(tmp_path / "other.ts", numbered(25))
    (tmp_path / name).write_text(playlist)
    assert refusal(tmp_path / name, reader).code == "unreadable"


@NO_DECORD
def test_decord_is_not_handed_a_playlist_that_is_also_a_video(tmp_path):
    pytest.importorskip("decord")
    stream = write_video(tmp_path / "other.ts", numbered(50)).read_bytes()
    playlist = b"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:2,\nother.ts\n#EXT-X-ENDLIST\n"
    (tmp_path / "both.ts").write_bytes(playlist + stream)
    assert "only for MP4" in refusal(tmp_path / "both.ts", "decord").message


def test_too_many_bytes(tmp_path):
    with (tmp_path / "huge.mp4").open("wb") as sparse:
        sparse.truncate(limits.MAX_BYTES + 1)
    assert refusal(tmp_path / "huge.mp4").code == "too_large"


def test_too_wide(tmp_path):
    path = write_video(tmp_path / "wide.mp4", [np.zeros((16, limits.MAX_SIDE + 16, 3), np.uint8)])
    assert refusal(path).code == "too_large"


def test_too_long_is_refused_before_any_picture(tmp_path):
    ticks = range(0, limits.MAX_DURATION_S + 200, 100)
    path = write_video(tmp_path / "film.mp4", [card()] * len(ticks), fps=1, ticks=ticks, options={"bf": "0"})
    with pytest.raises(VideoError, match="30 minutes"), VideoPass(path):
        pass


def test_one_frame_held_for_hours(tmp_path):
    path = write_video(tmp_path / "still.mkv", [card()] * 2, fps=1, ticks=[0, 100_000])
    assert refusal(path).code == "too_long"
