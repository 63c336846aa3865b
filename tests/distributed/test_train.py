import pytest

from adsray.core.errors import UsageError
from adsray.core.learning import Schedule
from adsray.distributed.train import fit_for
from adsray.training.config import EngineConfig
from tests.training.test_loop import EXAMPLES, Line, stack

pytestmark = pytest.mark.usefixtures("embedded_ray")


def test_two_workers_with_zero_train_as_one_does():
    # Seven examples in twos: the last batch leaves one worker without a share.
    schedule = Schedule(epochs=5, batch_size=2, learning_rate=0.1)
    alone, together = Line(), Line()
    expected = fit_for(EngineConfig())(alone, EXAMPLES, stack, schedule, seed=0)
    losses = fit_for(EngineConfig(workers=2, zero_stage=2))(together, EXAMPLES, stack, schedule, seed=0)
    assert losses == pytest.approx(expected, rel=1e-4)
    assert together.slope.item() == pytest.approx(alone.slope.item(), rel=1e-4)


def test_more_workers_than_the_cluster_can_have_are_refused():
    with pytest.raises(UsageError, match="can have 2 CPUs"):
        fit_for(EngineConfig(workers=3))
