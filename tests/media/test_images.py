import numpy as np
import pytest
from PIL import ExifTags, Image, ImageCms

from adsray.media.decoding import VideoPass
from tests.media.reading import pictures_of, read, refusal
from tests.media.videos import QUARTERS, card, footage, numbered, quarters_of, title, write_animation

SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "upload"


def shown(path, reader="pyav"):
    with VideoPass(path, reader=reader) as still:
        (picture,), timeline, sound = pictures_of(still), still.timeline(), still.sound()
    assert (timeline.duration_s, timeline.shots, len(sound)) == (0, [(0, 0)], 0)
    assert picture.dtype == np.uint8
    return picture, (timeline.width, timeline.height)


@pytest.mark.parametrize(
    ("kind", "mode", "options"),
    [
        *((kind, "RGB", {}) for kind in ["JPEG", "PNG", "WEBP", "AVIF", "GIF", "BMP", "TIFF"]),
        ("JPEG", "CMYK", {}),
        ("JPEG", "RGB", {"icc_profile": SRGB}),
        ("JPEG", "RGB", {"icc_profile": b"broken"}),
        ("MPO", "RGB", {"save_all": True, "append_images": [Image.new("RGB", (8, 8))]}),
    ],
)
def test_formats_are_known_by_content(path, reader, kind, mode, options):
    Image.fromarray(card()).convert(mode).save(path, kind, **options)
    picture, size = shown(path, reader)
    assert quarters_of(picture) == pytest.approx(QUARTERS, abs=6)
    assert size == (96, 64)


def test_a_large_photo_is_turned_upright_and_scaled_down(path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(card(2560, 128)).save(path, "JPEG", exif=exif)
    picture, size = shown(path)
    assert (size, picture.shape) == ((128, 2560), (1280, 64, 3))
    assert quarters_of(picture) == pytest.approx(np.rot90(QUARTERS, -1), abs=6)


@pytest.mark.parametrize("mode", ["RGBA", "LA"])
@pytest.mark.parametrize("options", [{}, {"icc_profile": SRGB}], ids=["plain", "profile"])
def test_transparency_is_white(path, mode, options):
    Image.new(mode, (8, 8)).save(path, "PNG", **options)
    assert (shown(path)[0] == 255).all()


def test_16_bit_grey_is_scaled(path):
    Image.fromarray(np.full((8, 8), 100 * 257, np.uint16)).save(path, "PNG")
    assert (shown(path)[0] == 100).all()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
def test_a_cut_off_picture(path, kind):
    Image.fromarray(footage(0, 1)[0]).save(path, kind)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    assert "cut off" in refusal(path).message


@pytest.mark.parametrize("inks", [[0], [255], [0, 255], [128]], ids=str)
def test_text_on_transparency_shows(path, inks):
    lines = np.vstack([title((ink, ink, ink, 255), (0, 0, 0, 0)) for ink in inks])
    Image.fromarray(lines).save(path, "PNG")
    picture = shown(path)[0].astype(int)
    assert np.abs(picture[lines[..., 3] > 0] - picture[0, 0]).min() > 100


@pytest.mark.parametrize("ending", ["gif", "png", "webp", "avif"])
def test_an_animation_is_a_video(tmp_path, reader, ending):
    frames = [footage(seed, 1)[0] for seed in range(3)]
    video = read(write_animation(tmp_path / f"banner.{ending}", frames, [500, 1500, 1000]), reader)
    assert video.timeline.shots == [(0, 0.5), (0.5, 2), (2, 3)]
    assert np.abs(np.array(video.pictures, int) - np.repeat(frames, [1, 3, 2], axis=0)).mean() < 4


def test_frames_without_a_delay_last_as_in_a_browser(tmp_path):
    assert read(write_animation(tmp_path / "banner.gif", numbered(10), 0)).timeline.duration_s == 1


@pytest.mark.parametrize("ending", ["gif", "png", "webp", "avif"])
@pytest.mark.parametrize("kept", [0.4, 0.6, 0.9])
def test_a_cut_off_animation(tmp_path, ending, kept):
    path = write_animation(tmp_path / f"banner.{ending}", footage(0, 7, speed=5), 200)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    assert "cut off" in refusal(path).message


def test_heic_is_refused_by_name(path):
    path.write_bytes(b"\0\0\0\x18ftypheic\0\0\0\0mif1heic")
    assert "HEIC" in refusal(path).message


@pytest.mark.parametrize("side", [9_000, 14_000])
def test_too_many_pixels(path, side):
    Image.new("1", (side, side)).save(path, "PNG", compress_level=1)
    assert refusal(path).code == "too_large"
