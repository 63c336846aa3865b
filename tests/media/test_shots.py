import numpy as np
import pytest

from tests.media.reading import read
from tests.media.videos import footage, write_video

BLACK, WHITE = np.zeros((64, 96, 3)), np.full((64, 96, 3), 255)


@pytest.fixture
def timeline_of(tmp_path):
    def timeline_of(frames, fps=25):
        return read(write_video(tmp_path / "ad.mp4", np.array(frames).astype(np.uint8), fps=fps)).timeline

    return timeline_of


def mixed(first, second):
    shares = np.linspace(0, 1, len(first) + 2)[1:-1]
    return [(1 - share) * a + share * b for share, a, b in zip(shares, first, second, strict=True)]


@pytest.mark.parametrize("fps", [6, 12, 25, 60])
def test_cuts_are_exact_and_as_strong_at_any_frame_rate(timeline_of, fps):
    frames = [frame for seed in range(3) for frame in footage(seed, fps, speed=4 / fps)]
    timeline = timeline_of(frames, fps)
    assert timeline.shots == [(0, 1), (1, 2), (2, 3)]
    assert np.flatnonzero(timeline.frame_change > 0.1).tolist() == [fps, 2 * fps]
    assert timeline.frame_change[fps] > 0.7


def test_plain_colours_are_shots(timeline_of):
    colours = [(200, 30, 30), (30, 120, 30), (30, 30, 200)]
    frames = [BLACK + colour for colour in colours for _ in range(25)]
    assert timeline_of(frames).shot_changes_s.tolist() == [1, 2]


@pytest.mark.parametrize("length", [4, 12, 36])
def test_a_dissolve_is_one_change_in_its_middle(timeline_of, length):
    first, second = footage(0, 25 + length, speed=0.1), footage(1, 25 + length, speed=0.1)
    timeline = timeline_of([*first[:25], *mixed(first[25:], second[:length]), *second[length:]])
    assert timeline.shot_changes_s == pytest.approx([1 + length / 50], abs=0.12)
    assert timeline.frame_change[timeline.frame_times_s == timeline.shot_changes_s] > 0.1


def test_a_wipe(timeline_of):
    first, second = footage(0, 1)[0], footage(1, 1)[0]
    wipe = [np.hstack([second[:, :edge], first[:, edge:]]) for edge in range(4, 96, 8)]
    assert timeline_of([first] * 25 + wipe + [second] * 25).shot_changes_s == pytest.approx([1.24], abs=0.12)


@pytest.mark.parametrize("blank", [BLACK, WHITE], ids=["black", "white"])
def test_a_fade_out_and_in_is_one_change(timeline_of, blank):
    first, second, hold = footage(0, 35), footage(1, 35), [blank] * 10
    frames = [*first[:25], *mixed(first[25:], hold), *hold[:4], *mixed(hold, second[:10]), *second[10:]]
    assert timeline_of(frames).shot_changes_s == pytest.approx([1.48], abs=0.05)


def test_fades_at_the_ends_are_no_change(timeline_of):
    shot, hold = footage(0, 60), [BLACK] * 12
    frames = [BLACK, *mixed(hold, shot[:12]), *shot[12:48], *mixed(shot[48:], hold), BLACK]
    assert len(timeline_of(frames).shots) == 1


@pytest.mark.parametrize("glare", [[1], [0.6, 0.6], [1, 1, 1], [1, 0.8, 0.6, 0.4, 0.2]])
def test_a_flash_is_no_change(timeline_of, glare):
    frames = footage(0, 50)
    for at, share in enumerate(glare, 25):
        frames[at] = (1 - share) * frames[at] + share * WHITE
    timeline = timeline_of(frames)
    assert len(timeline.shots) == 1
    assert timeline.frame_change.max() < 0.1


@pytest.mark.parametrize("length", [1, 3])
def test_a_flash_between_shots_is_one_change(timeline_of, length):
    frames = [*footage(0, 25), *[WHITE] * length, *footage(1, 25)]
    assert timeline_of(frames).shot_changes_s == pytest.approx([1 + length / 50], abs=length / 49)


@pytest.mark.parametrize(("speed", "repeats"), [(1, 1), (6, 1), (6, 3)])
def test_motion_is_no_change(timeline_of, speed, repeats):
    assert len(timeline_of(np.repeat(footage(0, 60, speed=speed), repeats, axis=0)).shots) == 1


def test_a_logo_that_appears_is_no_change(timeline_of):
    frames = np.array(footage(0, 50))
    frames[25:, 8:24, 8:40] = 255
    assert len(timeline_of(frames).shots) == 1


def test_a_letterbox_does_not_hide_a_cut(timeline_of):
    frames = np.array([*footage(0, 25), *footage(1, 25)])
    frames[:, :17] = frames[:, -17:] = 0
    assert timeline_of(frames).shot_changes_s.tolist() == [1]


def test_wide_bars_do_not_hide_a_dissolve(timeline_of):
    first, second = (np.array(footage(seed, 37, speed=0.1)) // 2 + 40 for seed in range(2))
    frames = np.array([*first[:25], *mixed(first[25:], second[:12]), *second[12:]])
    padded = np.pad(frames, ((0, 0), (52, 52), (0, 0), (0, 0)))
    assert timeline_of(padded).shot_changes_s == pytest.approx([1.24], abs=0.12)


DOWN, ACROSS = np.mgrid[0:1:64j, 0:1:96j]


@pytest.mark.parametrize("length", [25, 50, 90])
@pytest.mark.parametrize(
    "order",
    [ACROSS, 1 - DOWN, (ACROSS + DOWN) / 2, np.hypot(ACROSS - 0.5, DOWN - 0.5) / 0.6],
    ids=["across", "up", "slanted", "iris"],
)
def test_a_slow_wipe_between_moving_shots(timeline_of, order, length):
    shares = np.interp(range(length + 60), [30, 30 + length], [-0.01, 1.2 if order.max() > 1 else 1.01])
    shots = (footage(seed, length + 60, speed=6 / length) for seed in range(2))
    frames = [np.where(order[..., None] < share, b, a) for share, a, b in zip(shares, *shots, strict=True)]
    assert timeline_of(frames).shot_changes_s == pytest.approx([1.2 + length / 50], abs=length / 150)


@pytest.mark.parametrize("stray", [[BLACK], [BLACK] * 4, footage(2, 1), footage(2, 2)])
def test_a_stray_frame_is_no_shot(timeline_of, stray):
    timeline = timeline_of([*stray, *footage(0, 25), *stray[:2], *footage(1, 25), *stray])
    assert timeline.shot_changes_s == pytest.approx([1.04 + len(stray) / 25], abs=0.05)
    assert timeline.ad_span == (0, timeline.duration_s)
