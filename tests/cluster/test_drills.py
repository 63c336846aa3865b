"""Jobs from a bucket to a bucket that lose a node, their driver or the bucket on the way.

They run in order, and later ones use the store that earlier ones fill.
"""

import io
import json
import re
import time
from collections import Counter

import pyarrow.parquet as pq

from adsray.features.extractors.scanned import TimelineFeature
from adsray.features.recipe import Recipe
from adsray.features.store import Store
from adsray.model.model import Model
from adsray.training.config import load_config
from tests.cluster.conftest import ADS
from tests.cluster.processes import wait_for
from tests.cluster.seaweed import BUCKET

B = f"s3://{BUCKET}"
CONFIG = ["--config", f"{B}/in/config.yaml"]
OUTAGE_S = 20
TRIALS = 8


def stored(store):
    return len(Store(store, create=True).contents_with(TimelineFeature().key(TimelineFeature.version)))


def assert_each_video_is_stored_once(s3, address):
    store, recipe = Store(address), Recipe.pin(load_config(CONFIG[1]).features)
    index = [pq.read_table(io.BytesIO(file)) for file in s3.files.cat(f"{address}/index/*").values()]
    rows = Counter(name for table in index for name in table["name"].to_pylist())
    assert rows == {f"ad{number:02}.mp4": 1 for number in range(ADS)}
    assert len(s3.files.find(f"{address}/features")) == ADS * len(recipe.keys)
    assert all(store.features(entry, recipe).picture.shape == (8, 16) for entry in store.videos())


def assert_on_a_gpu_node(cluster, actor):
    assert any(resource.startswith("GPU") for resource in actor["required_resources"])
    assert cluster.workers()[actor["node_id"]]["GPU"] == 1


def finished_trials(s3):
    files = s3.files.glob(f"{B}/out/sweep/trials/structure-????.json")
    return {int(file[-9:-5]): s3.files.cat_file(file) for file in files}


def test_workers_start_from_zero_and_extraction_outlives_the_gpu_node(cluster, s3):
    store = f"{B}/out/store"
    assert cluster.workers() == {}
    job = cluster.submit("sh", "jobs/extract.sh", B, *CONFIG)
    job.wait_for("a stored video", lambda: stored(store))
    with s3.paused():
        encoder, *_ = job.wait_for("an encoder", lambda: cluster.actors("Encode"))
        assert_on_a_gpu_node(cluster, encoder)
        cluster.kill_node(encoder["node_id"])
    assert stored(store) < ADS

    assert job.status() == 0
    assert_each_video_is_stored_once(s3, store)


def test_extraction_waits_for_the_s3_server(cluster, s3):
    store = f"{B}/out/second"
    job = cluster.submit("env", "ADSRAY_GPUS=0", "sh", "jobs/extract.sh", B, *CONFIG, "--store", store)
    job.wait_for("some stored videos", lambda: stored(store) > 4)
    s3.kill_server()
    killed_at = time.time()
    try:
        time.sleep(OUTAGE_S)
        # The driver's metrics end with it, and now it is sure to be there.
        job.wait_for("the metrics", lambda: "ray_adsray_videos_total" in cluster.metrics())
    finally:
        s3.start_server()
    assert job.status() == 0
    written = s3.files.find(f"{store}/features", detail=True).values()
    assert max(file["LastModified"].timestamp() for file in written) > killed_at
    assert_each_video_is_stored_once(s3, store)


def test_a_sweep_outlives_a_worker_and_goes_on_after_its_driver(cluster, s3):
    command = ["sh", "jobs/pipeline.sh", B, *CONFIG, "--folds", f"{B}/in/folds.csv", "--trials", str(TRIALS)]
    job = cluster.submit(*command)
    job.wait_for("a first fold", lambda: "structure trial" in job.output)
    with s3.paused():
        trainer, *_ = job.wait_for("a trial", lambda: cluster.actors("ImplicitFunc"))
        assert_on_a_gpu_node(cluster, trainer)
        cluster.kill_node(trainer["node_id"])

    job.wait_for("the node's death", lambda: trainer["node_id"] not in cluster.workers())
    before = len(finished_trials(s3))
    job.wait_for("a trial on a new node", lambda: len(finished_trials(s3)) > before)
    cluster.kill_driver()
    assert job.status() != 0
    finished = finished_trials(s3)
    assert len(finished) < TRIALS

    again = cluster.submit(*command)
    assert again.status() == 0
    trials = finished_trials(s3)
    assert sorted(trials) == list(range(TRIALS))
    assert finished.items() <= trials.items()
    assert {
        int(n) for n in re.findall(r"structure trial (\d+)", again.output)
    } == trials.keys() - finished.keys()
    assert len({str(json.loads(trial)["settings"]) for trial in trials.values()}) == TRIALS
    assert Model.load(f"{B}/out/sweep").structure
    assert_each_video_is_stored_once(s3, f"{B}/out/store")

    assert cluster.submit("sh", "jobs/analyze.sh", B, "--model", f"{B}/out/sweep").status() == 0
    scenes = pq.read_table(io.BytesIO(s3.files.cat_file(f"{B}/out/scenes.parquet")))
    assert len(set(scenes["video"].to_pylist())) == ADS
    assert any("Analyze" in actor["class_name"] for actor in cluster.state("actors"))


def test_training_on_two_workers_outlives_one(cluster, s3):
    config = json.loads(s3.files.cat_file(CONFIG[1])) | {
        "structure": {"schedule": {"epochs": 1, "min_steps": 200}},
        "engine": {"workers": 2, "zero_stage": 2, "checkpoint_every_s": 1},
    }
    s3.files.pipe_file(f"{B}/in/two.yaml", json.dumps(config).encode())
    command = f"adsray train --store {B}/out/store --labels {B}/in/labels.json --config {B}/in/two.yaml"
    job = cluster.submit("env", "ADSRAY_GPUS=0", *command.split(), "--out", f"{B}/out/two")
    job.wait_for("a checkpoint", lambda: s3.files.glob(f"{B}/out/two/**/checkpoint_manager_snapshot.json"))
    with s3.paused():
        ranks = cluster.actors("RayTrainWorker")
        assert len({rank["node_id"] for rank in ranks}) == 2
        cluster.kill_node(ranks[0]["node_id"])

    assert job.status() == 0
    assert sum("RayTrainWorker" in actor["class_name"] for actor in cluster.state("actors")) > len(ranks)
    assert Model.load(f"{B}/out/two").structure


def test_workers_go_back_to_zero(cluster):
    assert len(cluster.state("nodes")) > 1
    wait_for("the workers to end", lambda: not cluster.workers())
