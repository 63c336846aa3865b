import pytest
import torch

from adsray.training.config import EngineConfig, load_config
from adsray.training.loop import Loop
from adsray.training.tasks import StructureTask, tasks_for
from tests.structure.ads import SMALL_PAPER


def watched(precision, losses, types):
    def fit(network, *arguments, seed):
        for layer in network.modules():
            if isinstance(layer, torch.nn.Linear):
                layer.register_forward_hook(
                    lambda _, __, out: types.add(out.dtype) if out.requires_grad else None
                )
        losses.append(Loop(EngineConfig(precision=precision))(network, *arguments, seed=seed))
        assert {parameter.dtype for parameter in network.parameters()} == {torch.float32}

    return fit


@pytest.mark.parametrize(("preset", "changes"), [("default", {}), ("paper", SMALL_PAPER)])
def test_bf16_computes_in_bf16_and_learns_what_fp32_does(project, preset, changes):
    task, losses, types = StructureTask(project.dataset()), [], {"fp32": set(), "bf16": set()}
    schedule = {"epochs": 1, "min_steps": 12, "learning_rate": 0.01}
    config = load_config(preset).changed({"structure": {**changes, "schedule": schedule}})
    for precision, seen in types.items():
        task.train(task.videos, config, 0, watched(precision, losses, seen))
    assert types == {"fp32": {torch.float32}, "bf16": {torch.bfloat16}}
    assert losses[1] == pytest.approx(losses[0], rel=0.1)
    assert losses[1][-1] < losses[1][0]


def test_both_parts_learn_in_bf16_with_zero(project):
    loop = Loop(EngineConfig(precision="bf16", zero_stage=2))
    for task in tasks_for(project.dataset()):
        trained = task.train(task.videos[:6], project.config, 0, loop)
        assert task.score(task.hold_out(trained, task.videos[6:])(project.config))[task.metrics[0]] > 0.5
