"""A sleeping process stands in for the autoscaler here. tests/cluster has the real one."""

import subprocess
import sys
from contextlib import contextmanager

import pytest
import ray
import yaml

from adsray.distributed.capacity import capacity, memory_to_ask
from tests.conftest import ROOT
from tests.deployment.tools import load

pytestmark = pytest.mark.usefixtures("embedded_ray")


@contextmanager
def autoscaler(file, logs=None):
    logs = logs or ray._private.worker.global_worker.node.get_logs_dir_path()
    options = [f"--logs-dir={logs}", f"--autoscaling-config={file}"]
    command = [sys.executable, "-c", "import sys; print(flush=True); sys.stdin.read()", *options]
    with subprocess.Popen(command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        yield


def test_workers_that_are_still_at_zero_count(monkeypatch):
    with autoscaler("cluster/aws.yaml"):
        assert capacity() == (4 * 16 + 4 * 8, 4)
        monkeypatch.setenv("ADSRAY_GPUS", "0")
        assert capacity().gpus == 0


def test_another_clusters_autoscaler_does_not_count():
    with autoscaler("cluster/aws.yaml", logs="/elsewhere"):
        assert (capacity(), memory_to_ask(5)) == ((2, 0), 5)


def test_memory_is_asked_only_of_an_autoscaler_that_knows_of_it(tmp_path):
    with autoscaler("cluster/local.yaml"):
        assert memory_to_ask(5) == 0
    cluster = load("cluster/local.yaml")
    cluster["available_node_types"]["worker"]["resources"]["memory"] = 2**32
    (tmp_path / "cluster.yaml").write_text(yaml.safe_dump(cluster))
    with autoscaler(tmp_path / "cluster.yaml"):
        assert memory_to_ask(5) == 5
