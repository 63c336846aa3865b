import shutil

import fsspec
import numpy as np
import pytest

from adsray.core.errors import VideoError
from adsray.core.results import Failure
from adsray.core.sandbox import Sandbox
from adsray.export.report import contents, to_html
from adsray.features.store.content import content_of
from tests.export.report.ads import data_in, result
from tests.media.videos import numbered, write_video


def only_ad(analysis):
    return data_in(to_html([analysis]))["ads"][0]


def test_a_second_report_decodes_nothing_even_of_a_renamed_file(spot, tmp_path, monkeypatch):
    first = to_html([result(source=str(spot))])
    assert len(data_in(first)["ads"][0]["pictures"]) == 6
    monkeypatch.delattr(Sandbox, "stream")
    assert to_html([result(source=str(shutil.copy(spot, tmp_path / "renamed.mp4")))]) == first
    assert to_html([result(source=str(tmp_path / "gone.mp4"), content=content_of(spot))]) == first


def test_a_video_is_fetched_from_another_file_system(spot):
    fsspec.filesystem("memory").pipe_file("/report/spot.mp4", spot.read_bytes())
    assert only_ad(result(source="memory://report/spot.mp4"))["copy"].startswith("data:video/mp4;")


def test_a_replaced_video_lends_no_pictures_to_the_old_results(spot, tmp_path):
    other = write_video(tmp_path / "spot.mp4", numbered(10))
    ad = only_ad(result(source=str(other), content=content_of(spot)))
    assert (ad["pictures"], ad["missing"]) == ([], "the file has changed since it was analysed")


def test_a_cache_that_cannot_be_written_costs_nothing(spot, cache):
    cache.write_text("not a folder")
    assert "copy" in only_ad(result(source=str(spot)))


def test_no_local_path_is_in_a_report(spot):
    gone = spot.with_name("gone.mp4")
    failures = [
        Failure.of("a.mp4", VideoError("unavailable", f"{gone}: no such file or folder")),
        Failure.of("b.mp4", VideoError("crashed", f"reading failed with {OSError(str(gone))!r}")),
        Failure.of("folder/c.mp4", VideoError("empty_file", "the file is empty (0 bytes)")),
    ]
    html = to_html([result(source=str(spot)), result("gone.mp4", source=str(gone)), *failures])
    assert spot.parent.name not in html
    assert data_in(html)["failures"][2] == {"video": "folder/c.mp4", "reason": "the file is empty (0 bytes)"}


@pytest.mark.parametrize(("most_bytes", "pictures"), [(900_000, 6), (200_000, 3), (60_000, 0)])
def test_pictures_shrink_and_then_thin_out_to_fit(tmp_path, monkeypatch, most_bytes, pictures):
    noise = np.random.default_rng(0).integers(0, 256, (6, 180, 320, 3), np.uint8)
    source = str(write_video(tmp_path / "noise.mp4", noise, fps=1))
    monkeypatch.setattr(contents, "MOST_BYTES", most_bytes)
    html = to_html([result(f"{number}.mp4", source=source) for number in range(22)])
    assert len(html) - len(to_html([])) <= most_bytes
    assert {len(ad["pictures"]) for ad in data_in(html)["ads"]} == {pictures}


def test_a_large_folder_has_pictures_for_each_scene_and_along_a_long_one(spot):
    short = result(source=str(spot), tags=[[]] * 24, scene_s=0.25)
    long = result(source=str(spot), tags=[[]], scene_s=6, shots=short.shots)
    ads = data_in(to_html([short, long] * 3))["ads"]
    assert [len(ad["pictures"]) for ad in ads] == [24, 7] * 3
    assert not any("copy" in ad for ad in ads)
