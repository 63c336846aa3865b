import shutil

import pytest

from adsray.distributed.capacity import capacity
from tests.conftest import ROOT

pytestmark = pytest.mark.usefixtures("embedded_ray")


def test_workers_that_are_still_at_zero_count(tmp_path, monkeypatch):
    shutil.copy(ROOT / "cluster/aws.yaml", tmp_path / "ray_bootstrap_config.yaml")
    monkeypatch.setenv("HOME", str(tmp_path))
    assert capacity() == (2, 0)
    monkeypatch.setenv("RAY_ADDRESS", "auto")
    assert capacity() == (4 * 16 + 4 * 8, 4)
    monkeypatch.setenv("ADSRAY_GPUS", "0")
    assert capacity().gpus == 0
