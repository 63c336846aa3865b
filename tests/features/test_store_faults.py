"""Files that change, go or cannot be written, and commands that are ended, cost no right answer."""

import errno
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import adsray
from adsray.core.errors import AdsrayError, VideoError
from adsray.core.results import Caption
from adsray.core.storage import cache_folder
from adsray.features import pipeline
from adsray.features.extractors.scanned import ScreenText
from adsray.features.store import Entry, Store
from adsray.model.folder import recipe_in
from tests.media.videos import footage, title, write_video
from tests.serve.local import tiny_model


@pytest.fixture(scope="module")
def model(trained_project, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    tiny_model(trained_project, tmp_path_factory.mktemp("encoder")).save(folder)
    return folder


@pytest.fixture
def spot(tmp_path):
    (tmp_path / "ads").mkdir()
    return write_video(tmp_path / "ads/spot.mp4", footage(0, 25))


def make_read_only(folder, monkeypatch):
    """Every write first makes its folder. Permissions would not bind root."""
    mkdir = Path.mkdir

    def refusing(path, *arguments, **options):
        if path.is_relative_to(folder):
            raise OSError(errno.EROFS, "Read-only file system")
        mkdir(path, *arguments, **options)

    monkeypatch.setattr(Path, "mkdir", refusing)


def test_a_video_overwritten_after_its_hash_leaves_nothing_under_that_hash(spot, model, monkeypatch):
    original, decoded = spot.read_bytes(), pipeline.Pipeline._decoded

    def overwrite_first(self, *arguments):
        write_video(spot, footage(1, 50))
        return decoded(self, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr(pipeline.Pipeline, "_decoded", overwrite_first)
        assert adsray.analyze(spot, model=model)[0].error.code == "changed"
    spot.write_bytes(original)
    assert adsray.analyze(spot, model=model)[0].duration_s == 1


def test_a_video_replaced_with_the_same_size_and_time_is_read_again(spot, model, tmp_path):
    other = write_video(tmp_path / "other.mp4", footage(1, 50))
    size = max(file.stat().st_size for file in (spot, other)) + 8
    durations_s = []
    for content in (spot.read_bytes(), other.read_bytes()):
        padding = size - len(content)
        spot.write_bytes(content + padding.to_bytes(4) + b"free" + bytes(padding - 8))
        os.utime(spot, (1e9, 1e9))
        durations_s.append(adsray.analyze(spot, model=model)[0].duration_s)
    assert durations_s == [1, 2]


def test_a_renamed_ad_is_listed_once_and_a_deleted_one_stays(spot, model, default_store):
    adsray.analyze(spot, model=model)
    final = spot.rename(spot.with_name("final.mp4"))
    copy = shutil.copy(final, spot.with_name("copy.mp4"))
    adsray.analyze(spot.parent, model=model)
    store = Store(default_store)
    assert [entry.name for entry in store.videos()] == ["copy.mp4", "final.mp4"]
    assert "spot.mp4" in [entry.name for entry in store.videos(former_names=True)]
    final.unlink()
    copy.unlink()
    assert store.videos()


@pytest.mark.parametrize("content", [None, "half"])
def test_a_failed_file_that_was_deleted_does_not_stop_training(project, content):
    half_copied = Entry("/inbox/ad0.mp4", "ad0.mp4", 1, "", content)
    project.store.record([half_copied.failed(VideoError("truncated", "cut off"))])
    assert adsray.train(**project.options, out=project.folder / "model")["trained_on_ads"]["structure"] == 9


def test_a_failed_file_is_forgotten_once_it_is_deleted(spot, model, default_store):
    (broken := spot.with_name("broken.mp4")).write_bytes(spot.read_bytes()[:-200])
    adsray.analyze(spot.parent, model=model)
    assert len(Store(default_store).videos()) == 2
    broken.unlink()
    assert [entry.name for entry in Store(default_store).videos()] == ["spot.mp4"]


def test_a_video_that_cannot_be_read_for_now_keeps_its_features(spot, model, default_store, tmp_path):
    (link := spot.with_name("link.mp4")).symlink_to(spot)
    [expected] = adsray.analyze(link, model=model)
    spot.unlink()
    assert adsray.analyze(link.parent, model=model)[0].error.code == "unavailable"
    assert adsray.analyze(store=default_store, model=model) == [expected]


def test_search_takes_a_mended_feature_once_the_store_has_it(spot, model, default_store):
    adsray.analyze(spot, model=model)
    store, recipe = Store(default_store), recipe_in(model)
    older = ScreenText([Caption(start_s=0, end_s=1, text="ANGE")], [])
    store.write(store.videos()[0].content, "captions-1", recipe.features["captions"].to_table(older))
    shutil.rmtree(default_store / "features" / recipe.keys["captions"])
    other = write_video(spot.with_name("other.mp4"), footage(1, 25))
    assert adsray.search(like=f"{other}@0", model=model)[0].captions == ["ANGE"]
    adsray.analyze(spot, model=model)
    assert adsray.search(like=f"{other}@0", model=model)[0].captions == []


def test_a_leader_stands_for_the_first_scene_in_a_search(spot, model):
    led = write_video(spot.with_name("led.mp4"), [title(text="")] * 50 + footage(1, 25))
    assert adsray.analyze(spot.parent, model=model)[0].ad_span.start_s == 2
    assert adsray.search(like=f"{led}@0", model=model) == adsray.search(like=f"{led}@2", model=model)


def test_search_finds_a_video_that_failed_under_another_config(spot, model, default_store, tmp_path):
    other = write_video(spot.with_name("other.mp4"), footage(1, 25))
    adsray.analyze(spot.parent, model=model)
    store = Store(default_store)
    store.record([store.entries()[str(other)].failed(VideoError("missing_array", "none"))])
    assert [hit.video for hit in adsray.search(like=f"{spot}@0", model=model)] == ["other.mp4"]


def test_a_read_only_store_and_cache_fail_only_what_has_to_write(
    spot, model, default_store, tmp_path, monkeypatch
):
    [expected] = adsray.analyze(spot, model=model)
    shutil.copy(spot, spot.with_name("copy.mp4"))
    write_video(spot.with_name("new.mp4"), footage(1, 50))
    for folder in (default_store, cache_folder()):
        make_read_only(folder, monkeypatch)
    copy, new, same = adsray.analyze(spot.parent, model=model)
    assert (copy.scenes, new.duration_s, same) == (expected.scenes, 2, expected)
    assert adsray.search(like=f"{spot.with_name('new.mp4')}@0", model=model)[0].video == "spot.mp4"
    with pytest.raises(AdsrayError, match="Read-only"):
        Store(default_store).record(Store(default_store).videos())


def test_what_was_printed_before_sigterm_is_indexed(spot, model, default_store):
    for seed in range(1, 30):
        (spot.parent / f"spot{seed}.mp4").write_bytes(
            spot.read_bytes() + (8 + seed).to_bytes(4) + b"free" + bytes(seed)
        )
    command = [sys.executable, "-m", "adsray", "analyze", spot.parent, "--model", model]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as analyze:
        printed = [analyze.stdout.readline()]
        analyze.send_signal(signal.SIGTERM)
        printed += analyze.stdout.readlines()
    assert analyze.returncode == 128 + signal.SIGTERM
    assert {json.loads(line)["video"] for line in printed} <= {e.name for e in Store(default_store).videos()}
