"""A sweep on two ZeRO workers in bf16, whose checkpoints are in a bucket."""

import pytest

import adsray
from adsray.core import storage
from adsray.distributed.cluster import environment, ray_running
from adsray.distributed.train import CHECKPOINTS
from adsray.model.model import Model
from tests.bucket import moto_bucket

OUT = "s3://ads/sweep"


def test_a_sweep_that_dies_before_saving_exports_its_model_from_the_checkpoint(project, monkeypatch):
    config = project.config.changed({"engine": {"workers": 2, "zero_stage": 2, "precision": "bf16"}})
    options = project.options | {"interest": None, "config": config, "folds": project.folder / "folds.csv"}
    options |= {"holdout": True, "trials": 1, "out": OUT}
    save, seen = Model.save, []

    def die_once(model, folder):
        bucket.invalidate_cache()
        seen.append((model.structure, bucket.glob(f"{OUT}/{CHECKPOINTS}/**/*optim_states.pt")))
        if len(seen) == 1:
            raise InterruptedError
        save(model, folder)

    monkeypatch.setattr(Model, "save", die_once)
    with (
        moto_bucket() as bucket,
        environment(RAY_ADDRESS="local", RAY_OVERRIDE_RESOURCES='{"CPU": 2, "GPU": 0}'),
        ray_running(),
    ):
        with pytest.raises(InterruptedError):
            adsray.sweep(**options)
        summary = adsray.sweep(**options)
        exported, left = Model.load(OUT).structure, storage.list_names(f"{OUT}/{CHECKPOINTS}")

    (trained, shards), (_, shards_later) = seen
    assert len(shards) >= 2  # One for each worker.
    assert shards_later == shards  # Nothing was trained again.
    ad = project.dataset().ads["ad0.mp4"]
    assert exported.scenes(ad) == trained.scenes(ad)
    assert summary["structure"]["selection_score"] > 0.5
    assert not left
