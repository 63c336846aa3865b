import subprocess
import sys
from contextlib import contextmanager, nullcontext

import numpy as np
import pytest
import torch

from adsray.core.learning import Schedule
from adsray.training.checkpoints import fingerprint
from adsray.training.config import EngineConfig
from adsray.training.loop import Loop
from tests.conftest import ROOT
from tests.training.test_loop import EXAMPLES, Line

SCHEDULE = Schedule(epochs=6, batch_size=3, learning_rate=0.1, decay="cosine")


class Folder:
    def __init__(self, path):
        self.path = path

    def latest(self):
        return nullcontext(str(self.path) if self.path.exists() else None)

    @contextmanager
    def new(self):
        yield str(self.path)


def noisy(examples, random):
    """Draws from both generators, as proposals and dropout do."""
    return torch.stack(examples) + random.normal(scale=0.1) + 0.1 * torch.randn(len(examples), 1)


def stop_after_two(epoch, epochs, loss):
    if epoch == 2:
        raise InterruptedError


@pytest.mark.parametrize("zero_stage", [0, 2])
def test_a_resumed_run_ends_exactly_as_an_unbroken_one(tmp_path, zero_stage):
    engine, storage = EngineConfig(zero_stage=zero_stage, checkpoint_every_s=0), Folder(tmp_path / "saved")
    unbroken, resumed, epochs = Line(), Line(), []
    expected = Loop(engine)(unbroken, EXAMPLES, noisy, SCHEDULE, seed=0)
    with pytest.raises(InterruptedError):
        Loop(engine, stop_after_two, storage)(Line(), EXAMPLES, noisy, SCHEDULE, seed=0)
    again = Loop(engine, lambda epoch, *_: epochs.append(epoch), storage)
    assert again(resumed, EXAMPLES, noisy, SCHEDULE, seed=0) == expected
    assert epochs == [3, 4, 5, 6]
    torch.testing.assert_close(resumed.state_dict(), unbroken.state_dict(), rtol=0, atol=0)


def test_the_last_epoch_is_saved_however_soon_it_comes(tmp_path):
    storage, trained, loaded = Folder(tmp_path / "saved"), Line(), Line()
    Loop(storage=storage)(trained, EXAMPLES, noisy, SCHEDULE, seed=0)
    Loop(on_epoch=pytest.fail, storage=storage)(loaded, EXAMPLES, noisy, SCHEDULE, seed=0)
    assert loaded.slope == trained.slope != 0


def arguments(slope=0.0, example=1.0, schedule=SCHEDULE):
    line = Line()
    line.slope.data.fill_(slope)
    return line, [np.full(3, example), {"any", "order", "will", "do"}], noisy, schedule


def test_a_fingerprint_changes_with_the_arguments_and_not_with_the_process():
    others = [arguments(slope=1.0), arguments(example=2.0), arguments(schedule=Schedule())]
    assert len({fingerprint(each) for each in [arguments(), *others]}) == 4
    code = f"from {__name__} import *; print(fingerprint(arguments()))"
    elsewhere = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True)
    assert elsewhere.strip() == fingerprint(arguments())
