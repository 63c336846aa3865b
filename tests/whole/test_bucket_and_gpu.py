"""Extraction from a bucket to a bucket, on a cluster that has a (logical) GPU."""

import pytest
import ray

import adsray
from adsray.distributed.cluster import environment, ray_running
from adsray.features.recipe import Recipe
from adsray.features.store import Store
from adsray.training.config import Config
from tests.bucket import moto_bucket
from tests.features.tiny import tiny_picture_model
from tests.media.videos import footage, write_video


@pytest.fixture
def bucket():
    with moto_bucket() as files:
        yield files


def test_the_stages_run_apart_and_a_bad_video_ends_nothing(bucket, tmp_path):
    for seed, name in enumerate(["a/spot.mp4", "b/spot.mp4"]):
        bucket.put_file(write_video(tmp_path / "video.mp4", footage(seed, 50)), f"ads/in/{name}")
    bucket.pipe_file("ads/in/notes.mp4", b"not a video")
    encoders = {"picture": {"source": tiny_picture_model(tmp_path / "model")}, "sound": None, "text": None}
    config = Config().changed({"features.encoders": encoders})

    with environment(RAY_ADDRESS="local", RAY_OVERRIDE_RESOURCES='{"CPU": 2, "GPU": 1}'), ray_running():
        extraction = adsray.extract("s3://ads/in", store="s3://ads/store", config=config)
        actors = {actor["ActorClassName"] for actor in ray._private.state.actors().values()}

    assert {"MapWorker(MapBatches(Prepare))", "MapWorker(MapBatches(Encode))"} <= actors
    assert [failure.video for failure in extraction.failures] == ["notes.mp4"]
    store = Store("s3://ads/store")
    assert store.videos() == extraction.entries
    assert store.features(extraction.entries[1], Recipe.pin(config.features)).picture.shape == (4, 16)
    assert adsray.extract("s3://ads/in/[ab]/*.mp4", store="s3://ads/store", config=config).already_stored == 2
