import numpy as np
import pytest

from adsray.media.decoding import VideoPass
from tests.media.videos import footage, title, write_video

SCENE = footage(0, 1, width=320, height=180)[0]


def boxed(picture, rows, columns):
    return np.pad(picture, ((rows, rows), (columns, columns), (0, 0)))


def contents(tmp_path, pictures):
    with VideoPass(write_video(tmp_path / "ad.mp4", pictures, fps=2, options={"crf": "26"})) as video:
        return [frame.content for frame in video.frames()]


@pytest.mark.parametrize(("rows", "columns"), [(0, 0), (30, 0), (194, 0), (0, 53), (30, 40)])
def test_bars_are_cropped(tmp_path, rows, columns):
    [content] = contents(tmp_path, [boxed(SCENE, rows, columns)])
    assert content.shape == pytest.approx(SCENE.shape, abs=2)


def test_a_dark_scene_keeps_the_bars_of_its_video_and_a_full_one_does_not(tmp_path):
    pictures = [
        boxed(SCENE, 30, 0),
        boxed(title(width=320, height=180), 30, 0),
        np.resize(SCENE, (240, 320, 3)),
    ]
    assert [len(content) for content in contents(tmp_path, pictures)] == pytest.approx([180, 180, 240], abs=2)


@pytest.mark.parametrize(
    "picture",
    [
        title(width=320, height=180),
        boxed(SCENE[:60, :100], 60, 110),
        (SCENE * (1 - np.hypot(*np.mgrid[-1.2:1.2:180j, -1.2:1.2:320j]))[..., None].clip(0)).astype(np.uint8),
        np.vstack([0 * SCENE[:60], SCENE[60:]]),
        np.vstack([title(width=320, height=60), SCENE, 0 * SCENE[:60]]),
        0 * SCENE,
    ],
    ids=["title", "logo in a box", "spotlight", "night sky", "text in a bar", "black"],
)
def test_other_black_is_kept(tmp_path, picture):
    assert contents(tmp_path, [picture])[0].shape == picture.shape
