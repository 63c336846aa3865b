import pytest
import torch
from torch import nn

from adsray.core.errors import AdsrayError
from adsray.core.learning import Schedule
from adsray.training.loop import Loop

EXAMPLES = list(torch.linspace(-1, 1, 7)[:, None])


class Line(nn.Module):
    """Learns y = 2x + 1."""

    def __init__(self):
        super().__init__()
        self.slope, self.offset = nn.Parameter(torch.zeros(1, 1)), nn.Parameter(torch.zeros(1))

    def forward(self, x):
        return (x @ self.slope + self.offset - (2 * x + 1)).square().mean()


def stack(examples, random):
    return torch.stack(examples)


def test_it_learns_and_reports_every_epoch():
    line, heard = Line(), []
    schedule = Schedule(epochs=60, batch_size=4, learning_rate=0.2, weight_decay=0, decay="cosine")
    losses = Loop(on_epoch=lambda *news: heard.append(news))(line, EXAMPLES, stack, schedule, seed=0)
    assert (line.slope.item(), line.offset.item()) == pytest.approx((2, 1), abs=0.02)
    assert heard == [(epoch, 60, loss) for epoch, loss in enumerate(losses, 1)]
    assert not line.training


def test_the_seed_decides_the_result():
    def losses(seed):
        return Loop()(Line(), EXAMPLES, stack, Schedule(batch_size=2, learning_rate=0.1), seed=seed)

    assert losses(1) == losses(1) != losses(2)


@pytest.mark.parametrize(("bounds", "steps"), [({}, 4), ({"min_steps": 9}, 9), ({"max_steps": 3}, 3)])
def test_steps_stay_within_their_bounds(bounds, steps):
    line, calls = Line(), []
    line.register_forward_hook(lambda *_: calls.append(1))
    Loop()(line, EXAMPLES, stack, Schedule(epochs=2, batch_size=4, **bounds), seed=0)
    assert len(calls) == steps


def test_a_loss_that_is_no_number_is_an_error():
    with pytest.raises(AdsrayError, match="diverged"):
        Loop()(Line(), [torch.tensor([torch.nan])], stack, Schedule(), seed=0)
