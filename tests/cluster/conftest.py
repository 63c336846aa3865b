"""One S3 server with some ads in it and one autoscaling cluster, for all the drills."""

import json
import os
import shutil
import tempfile
from pathlib import Path

import pytest
import s3fs

from adsray.distributed.cluster import environment
from tests.cluster.nodes import Cluster, with_a_gpu_type
from tests.cluster.seaweed import BUCKET, Seaweed
from tests.features.tiny import tiny_picture_model
from tests.media.videos import footage, write_video

ADS = 40
LABELLED = 9
FOLDS = 3
IDLE_S = 15


@pytest.fixture(scope="package")
def scratch():
    """pytest's own folders lie too deep for a socket's name."""
    with tempfile.TemporaryDirectory(prefix="drill", dir="/tmp", ignore_cleanup_errors=True) as folder:
        for name in ("s3", "c", "in/videos"):
            Path(folder, name).mkdir(parents=True)
        yield Path(folder)


@pytest.fixture(scope="package")
def s3(scratch):
    assert shutil.which("weed"), "the drills need SeaweedFS: `micromamba install -c conda-forge seaweedfs`"
    server = Seaweed(scratch / "s3")
    try:
        server.start()
        _write_inputs(scratch / "in", tiny_picture_model(scratch / "encoder"))
        server.files.put(os.fspath(scratch / "in"), f"{BUCKET}/in", recursive=True)
        with environment(**server.environment):
            yield server
    finally:
        server.stop()
        s3fs.S3FileSystem.clear_instance_cache()


@pytest.fixture(scope="package")
def cluster(scratch, s3):
    nodes = Cluster(scratch / "c", s3.environment)
    try:
        nodes.start(with_a_gpu_type(IDLE_S))
        yield nodes
    finally:
        nodes.stop()


@pytest.fixture(autouse=True)
def _show_the_jobs_output(cluster):
    before = len(cluster.jobs)
    yield
    for job in cluster.jobs[before:]:
        print(job.output)


def _write_inputs(folder, encoder):
    names = [f"ad{number:02}.mp4" for number in range(ADS)]
    for number, name in enumerate(names):
        write_video(folder / "videos" / name, footage(number, 50) + footage(ADS + number, 50))
    scenes = [{"segment": [0, 2], "labels": ["story"]}, {"segment": [2, 4], "labels": ["card"]}]
    labelled = names[:LABELLED]
    (folder / "labels.json").write_text(json.dumps({name: {"annotations": scenes} for name in labelled}))
    rows = [f"{name},{number % FOLDS}\n" for number, name in enumerate(labelled)]
    (folder / "folds.csv").write_text("video,fold\n" + "".join(rows))
    config = {
        "features": {
            "encoders": {"picture": {"source": encoder}, "sound": None, "text": None},
            "speech": {"enabled": False},
        },
        "structure": {"schedule": {"epochs": 1, "min_steps": 40}},
    }
    (folder / "config.yaml").write_text(json.dumps(config))
