import numpy as np
import pytest

from adsray.media.types import SAMPLE_RATE
from tests.media.reading import read
from tests.media.videos import numbered, tone, write_video


def heard_s(sound):
    """From the first loud sample to the last."""
    return np.flatnonzero(np.abs(sound) > 0.2)[[0, -1]] / SAMPLE_RATE


@pytest.mark.parametrize("channels", [1, 2, 6])
def test_any_layout_becomes_mono_at_the_same_pitch_and_level(tmp_path, channels):
    wave = tone(1, channels=channels)
    sound = read(write_video(tmp_path / "ad.mov", numbered(25), sound=wave, sound_codec="pcm_s24le")).sound
    assert np.abs(np.fft.rfft(sound)).argmax() == 440
    assert sound.max() == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize(
    ("name", "settings", "expected_s"),
    [
        ("same.mp4", {"sound": tone(2, after_s=0.5)}, (0.5, 2)),
        ("shorter.mp4", {"sound": tone(1)}, (0, 1)),
        ("longer.mp4", {"sound": tone(5, after_s=1)}, (1, 2)),
        ("late_sound.mkv", {"sound": tone(1), "sound_start_s": 0.6}, (0.6, 1.6)),
        ("late_pictures.mp4", {"sound": tone(3, after_s=1.5), "ticks": range(25, 75)}, (0.5, 2)),
        ("broadcast.ts", {"sound": tone(2, after_s=0.5)}, (0.5, 2)),
        ("opus.webm", {"sound": tone(2, after_s=0.5), "codec": "libvpx", "sound_codec": "libopus"}, (0.5, 2)),
    ],
)
def test_sound_keeps_time_with_the_pictures(tmp_path, name, settings, expected_s):
    sound = read(write_video(tmp_path / name, numbered(50), **settings)).sound
    assert heard_s(sound) == pytest.approx(expected_s, abs=0.01)


def test_no_sound_is_silence(tmp_path):
    assert not read(write_video(tmp_path / "mute.mp4", numbered(25))).sound.any()


def test_a_broadcast_may_go_from_stereo_to_surround(tmp_path):
    parts = [
        write_video(tmp_path / "part.ts", numbered(25), sound=wave, sound_codec="ac3").read_bytes()
        for wave in (0 * tone(1, channels=2), tone(1, after_s=0.5, channels=6))
    ]
    (tmp_path / "break.ts").write_bytes(b"".join(parts))
    assert heard_s(read(tmp_path / "break.ts").sound) == pytest.approx((1.5, 2), abs=0.05)


VOICE, HUSH = tone(2), 0 * tone(2)


@pytest.mark.parametrize(
    "tracks",
    [
        [np.vstack([VOICE, -VOICE])],
        [np.vstack([VOICE, np.hstack([tone(1), -tone(1)])])],
        [np.vstack([VOICE, -VOICE, *[HUSH] * 4]) / 0.414],
        [HUSH, VOICE],
        [VOICE, -VOICE, HUSH, HUSH],
        [np.vstack([HUSH, HUSH]), np.vstack([VOICE, VOICE])],
    ],
    ids=["inverted", "inverted midway", "inverted in 5.1", "second mono", "inverted track", "second stereo"],
)
def test_no_sound_is_lost_in_the_mix(tmp_path, tracks):
    video = read(write_video(tmp_path / "master.mov", numbered(50), sound=tracks, sound_codec="pcm_f32le"))
    assert video.sound.reshape(8, -1).max(axis=1) == pytest.approx(0.5, abs=0.05)
    assert video.timeline.sound_channels == sum(map(len, tracks))


@pytest.mark.parametrize(("channels", "heard_hz"), [(1, [440, 700]), (2, [440])])
def test_mono_tracks_play_together_and_stereo_ones_are_alternatives(tmp_path, channels, heard_hz):
    tracks = [tone(1, channels=channels, hz=hz) for hz in (440, 700)]
    sound = read(write_video(tmp_path / "ad.mov", numbered(25), sound=tracks, sound_codec="pcm_s16le")).sound
    assert np.flatnonzero(np.abs(np.fft.rfft(sound)) > 1000).tolist() == heard_hz
