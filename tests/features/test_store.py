import os
import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adsray.api.features import extract_sources
from adsray.core.errors import VideoError
from adsray.core.time import clip_count
from adsray.features.pipeline import plan
from adsray.features.recipe import EncoderConfig, FeaturesConfig, Recipe
from adsray.features.spec import resample
from adsray.features.store import Entry, Store
from adsray.media.inputs import find_videos
from tests.features.tiny import DEAF, tiny_picture_model
from tests.media.videos import footage, write_video


@pytest.fixture(scope="module")
def encoders(tmp_path_factory):
    sources = [tiny_picture_model(tmp_path_factory.mktemp("encoder"), seed) for seed in (0, 1)]
    return [EncoderConfig(kind="picture", source=source) for source in sources]


class Workplace:
    def __init__(self, folder):
        self.folder = folder
        self.videos = folder / "videos"
        self.videos.mkdir()
        write_video(self.videos / "spot.mp4", footage(0, 50))
        self.store = Store(folder / "store", create=True)

    def extract(self, *encoders):
        self.recipe = Recipe.pin(
            FeaturesConfig(speech=DEAF, encoders={f"e{n}": each for n, each in enumerate(encoders)})
        )
        return extract_sources(find_videos([self.videos]), self.store.address, self.recipe)

    def written(self):
        return {path: path.stat().st_mtime_ns for path in (self.folder / "store/features").rglob("*.parquet")}


@pytest.fixture
def here(tmp_path):
    return Workplace(tmp_path)


def test_later_runs_do_only_what_is_missing(here, encoders):
    here.extract(encoders[0])
    first = here.written()
    assert not plan(find_videos([here.videos]), here.store, here.recipe)[0].missing

    shutil.copy(here.videos / "spot.mp4", here.videos / "同一个 ad.MP4")
    extraction = here.extract(encoders[0])
    assert (extraction.already_stored, len({entry.content for entry in extraction.entries})) == (1, 1)
    assert here.written() == first

    [entry, _] = here.extract(*encoders).entries
    assert [path.parent.name for path, _ in here.written().items() - first.items()] == [
        here.recipe.keys["e1"]
    ]
    assert here.store.features(entry, here.recipe).picture.shape == (4, 32)


def test_a_bad_video_is_a_row_with_a_reason_until_it_is_mended(here, encoders):
    (here.videos / "empty.mp4").touch()
    (here.videos / "notes.mp4").write_text("not a video")
    failures = here.extract(encoders[0]).failures
    assert [(each.video, each.error.code) for each in failures] == [
        ("empty.mp4", "empty_file"),
        ("notes.mp4", "unreadable"),
    ]
    assert [entry.error_code for entry in here.store.videos()] == ["empty_file", "unreadable", None]

    write_video(here.videos / "empty.mp4", footage(1, 25))
    write_video(here.videos / "spot.mp4", footage(2, 75))
    here.extract(encoders[0])
    mended, _, replaced = here.store.videos()
    assert [len(here.store.features(entry, here.recipe).picture) for entry in (mended, replaced)] == [2, 6]


def test_a_name_that_is_not_utf8_is_extracted_once(here, encoders):
    (here.videos / "spot.mp4").rename(here.videos / os.fsdecode(b"caf\xe9.mp4"))
    assert here.extract(encoders[0]).failures == []
    assert here.extract(encoders[0]).already_stored == 1
    assert [entry.name for entry in here.store.videos()] == ["caf\\xe9.mp4"]


def test_a_failure_under_one_config_hides_nothing_from_another(here, encoders):
    here.extract(encoders[0])
    good = here.recipe
    assert here.extract(encoders[0], EncoderConfig(kind="sound_arrays", source=str(here.folder))).failures
    assert len(here.store.features(here.store.videos()[0], good).picture) == 4


def test_namesakes_from_separate_runs_are_told_apart(project):
    project.store.record([Entry("/new/ad0.mp4", "ad0.mp4", 1, "", "other")])
    assert {"ads/ad0.mp4", "new/ad0.mp4", "ad1.mp4"} <= {entry.name for entry in project.store.videos()}


def test_missing_and_damaged_features_are_told_apart(project):
    first, second, *_ = project.store.videos()
    (project.folder / f"store/features/timeline-2/{first.content}.parquet").unlink()
    (project.folder / f"store/features/timeline-2/{second.content}.parquet").write_bytes(b"PAR1")
    with pytest.raises(VideoError, match="lacks timeline-2"):
        project.store.features(first, project.recipe)
    with pytest.raises(VideoError, match="is damaged"):
        project.store.features(second, project.recipe)


def test_arrays_are_imported_checked_and_imported_anew(here):
    arrays = EncoderConfig(kind="picture_arrays", source=str(here.folder))
    assert here.extract(arrays).failures[0].error.code == "missing_array"
    for bad in (np.ones(5), np.full((2, 3), np.nan), np.array([[{}]])):
        np.save(here.folder / "spot.npy", bad)
        assert here.extract(arrays).failures[0].error.code == "bad_array"
    for scale in (1, 2):
        np.save(here.folder / "spot.npy", np.array([[0], [4 * scale]]))
        [entry] = here.extract(arrays).entries
        assert (here.store.features(entry, here.recipe).picture[:, 0] / scale).tolist() == [0, 1, 3, 4]


@settings(derandomize=True, deadline=None)
@given(st.integers(1, 50), st.floats(0, 60))
def test_resampling_keeps_order_and_range(steps, duration_s):
    values = resample(np.arange(steps, dtype=np.float32)[:, None], duration_s)[:, 0]
    assert len(values) == clip_count(duration_s)
    assert (np.diff([0, *values, steps - 1]) >= -1e-6).all()
