"""What it costs to find out what is left to do, and the index that tells."""

import time
from collections import Counter

import pytest
import s3fs
from hypothesis import given, settings
from hypothesis import strategies as st

from adsray.core import storage
from adsray.features import store as store_module
from adsray.features.pipeline import plan
from adsray.features.recipe import EncoderConfig, FeaturesConfig, Recipe
from adsray.features.store import Entry, Store
from adsray.media.inputs import find_videos
from tests.bucket import moto_bucket
from tests.features.tiny import DEAF, tiny_picture_model

VIDEOS = 101


@pytest.fixture(scope="module")
def nearly_done(tmp_path_factory):
    """A bucket whose store has all of its videos but the first."""
    encoder = EncoderConfig(kind="picture", source=tiny_picture_model(tmp_path_factory.mktemp("encoder")))
    recipe = Recipe.pin(FeaturesConfig(speech=DEAF, encoders={"picture": encoder}))
    with moto_bucket() as files:
        files.pipe({f"ads/in/{number:03}.mp4": b"video" for number in range(VIDEOS)})
        done = [Entry(*source, content=source.name) for source in find_videos(["s3://ads/in"])[1:]]
        files.pipe(
            {
                f"ads/store/features/{key}/{e.content}.parquet": b""
                for key in recipe.keys.values()
                for e in done
            }
        )
        store = Store("s3://ads/store", create=True)
        store.record(done)
        yield store, recipe


@pytest.fixture
def requests(monkeypatch):
    """The S3 client's requests, by method and key."""
    made, call = [], s3fs.S3FileSystem._call_s3

    def counted(self, method, *arguments, **options):
        made.append((method, options.get("Key", options.get("Prefix"))))
        return call(self, method, *arguments, **options)

    monkeypatch.setattr(s3fs.S3FileSystem, "_call_s3", counted)
    return made


def planned(*arguments):
    tasks = plan(*arguments)
    return [task for task in tasks if not task.missing], [task for task in tasks if task.missing]


def test_planning_reads_the_index_and_listings_and_no_video(nearly_done, requests):
    store, recipe = nearly_done
    done, jobs = planned(find_videos(["s3://ads/in"]), store, recipe)
    assert (len(done), [job.entry.name for job in jobs]) == (VIDEOS - 1, ["000.mp4"])
    assert [key.rpartition("/")[0] for method, key in requests if method == "get_object"] == ["store/index"]
    assert len(requests) < 10 + len(recipe.keys)


def test_one_video_does_not_list_the_whole_store(nearly_done, requests):
    store, recipe = nearly_done
    done, jobs = planned(find_videos(["s3://ads/in/007.mp4"]), store, recipe)
    assert (len(done), jobs) == (1, [])
    assert Counter(method for method, key in requests if "/features/" in key) == {
        "head_object": len(recipe.keys)
    }


@pytest.mark.parametrize("given_videos", ["s3://ads/in/009.mp4", "s3://ads/in/00[1-9].mp4"])
def test_a_deleted_part_is_all_that_is_made_again(nearly_done, given_videos):
    store, recipe = nearly_done
    part = f"{store.address}/features/{recipe.keys['timeline']}/009.mp4.parquet"
    storage.remove(part)
    _, jobs = planned(find_videos([given_videos]), store, recipe)
    storage.write_bytes(part, b"")
    assert [(job.entry.name, job.missing) for job in jobs] == [("009.mp4", {"timeline"})]


def row(address, content):
    return Entry(f"/{address}", str(address), 1, "", str(content))


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.lists(st.lists(st.integers(0, 4), max_size=3), max_size=12))
def test_merging_the_index_keeps_each_videos_latest_row(tmp_path_factory, runs):
    store, latest = Store(tmp_path_factory.mktemp("store"), create=True), {}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(store_module, "MOST_INDEX_FILES", 2)
        patch.setattr(store_module, "_SETTLED_NS", -(10**9))
        for number, addresses in enumerate(runs):
            rows = [row(address, number) for address in addresses]
            store.record(rows)
            store.merge_index()
            latest |= {each.address: each for each in rows}
            assert store.entries() == latest
            assert len(storage.list_names(f"{store.address}/index")) <= 2


def test_a_reader_outlives_a_merge_and_recent_files_stay(tmp_path, monkeypatch):
    store = Store(tmp_path, create=True)
    with monkeypatch.context() as an_hour_ago:
        an_hour_ago.setattr(time, "time_ns", lambda now=time.time_ns: now() - 3600 * 10**9)
        for number in range(store_module.MOST_INDEX_FILES + 1):
            store.record([row(number, "old")])
    store.record([row(0, "new")])
    before, list_names = store.entries(), storage.list_names

    def list_and_lose(folder):
        names = list_names(folder)
        monkeypatch.undo()
        Store(tmp_path).merge_index()
        return names

    monkeypatch.setattr(storage, "list_names", list_and_lose)
    assert store.entries() == before
    assert len(storage.list_names(tmp_path / "index")) == 2
