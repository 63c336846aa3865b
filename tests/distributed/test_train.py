"""Several workers under Ray Train. Each start of them takes many seconds, so a test checks several things."""

import os
from functools import partial

import pytest
import ray
import torch
from torch import distributed

from adsray.core.errors import UsageError
from adsray.core.learning import Schedule
from adsray.distributed.train import CHECKPOINTS, Trainers
from adsray.training.config import EngineConfig
from adsray.training.loop import Loop
from tests.training.test_loop import EXAMPLES, Line, stack

pytestmark = pytest.mark.usefixtures("embedded_ray")

ZERO = EngineConfig(workers=2, zero_stage=2, checkpoint_every_s=0)


def stack_and_die_once(log, examples, random):
    """The second worker notes each of its steps, and is lost in the tenth."""
    if distributed.get_rank() == 1:
        with log.open("a") as file:
            file.write(".")
        if log.stat().st_size == 10:
            os._exit(1)
    return stack(examples, random)


def test_two_workers_with_zero_train_as_one_does_though_one_is_lost(tmp_path):
    # Seven examples in twos: an epoch has four steps, and the last leaves one worker without a share.
    schedule, log = Schedule(epochs=4, batch_size=2, learning_rate=0.1), tmp_path / "steps"
    alone, together = Line(), Line()
    expected = Loop()(alone, EXAMPLES, stack, schedule, seed=0)
    fit = Trainers.plan(ZERO, tmp_path).fit("line")
    losses = fit(together, EXAMPLES, partial(stack_and_die_once, log), schedule, seed=0)
    assert losses == pytest.approx(expected, rel=1e-4)
    torch.testing.assert_close(together.state_dict(), alone.state_dict(), rtol=1e-4, atol=0)
    assert log.stat().st_size < 10 + 16  # It did not start again from the beginning.

    from deepspeed.utils.zero_to_fp32 import get_fp32_state_dict_from_zero_checkpoint

    checkpoint = max((tmp_path / CHECKPOINTS).glob("line/*/checkpoint_*/"))
    torch.testing.assert_close(get_fp32_state_dict_from_zero_checkpoint(checkpoint), together.state_dict())


def test_more_workers_than_the_cluster_can_have_are_refused(tmp_path):
    with pytest.raises(UsageError, match="can have 2 CPUs"):
        Trainers.plan(EngineConfig(workers=3), tmp_path)


@pytest.mark.parametrize(
    ("engine", "gpu", "at_once"), [({}, 0.25, 8), ({"trials_per_gpu": 1}, 1, 2), ({"workers": 2}, None, 1)]
)
def test_small_trials_share_a_gpu(engine, gpu, at_once):
    trainers = Trainers(EngineConfig(**engine), cpus=16, gpus=2)
    assert (trainers.resources.get("GPU"), trainers.at_once) == (gpu, at_once)


def test_a_trial_asks_for_memory_by_the_length_of_the_ads_and_never_more_than_a_node_has(tmp_path):
    few, many = (Trainers.plan(EngineConfig(), tmp_path, s).resources["memory"] for s in (100, 1e9))
    assert few < many == ray.cluster_resources()["memory"]
