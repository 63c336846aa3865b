import pytest
import torch

from adsray.structure.config import BmnConfig
from adsray.structure.losses import matching_loss
from adsray.structure.pem import Pem
from benchmarks.pem import dense_pem, every_span, sampling_matrix


@pytest.mark.parametrize("clips", [1, 2, 13])
def test_pem_equals_the_dense_form_in_values_and_gradients(clips):
    torch.manual_seed(0)
    config = BmnConfig(objective="matching", pem_samples=6, pem_sampled_width=10, pem_convolutions=2)
    pem, batch = Pem(config, width=8), every_span(clips)
    states = torch.randn(1, clips, 8, requires_grad=True)
    found, expected = pem(states, batch), dense_pem(pem, states, batch, sampling_matrix(clips, 6))
    torch.testing.assert_close(found, expected)

    slope, inputs = torch.randn_like(found), [states, *pem.parameters()]
    gradients = torch.autograd.grad(found, inputs, slope)
    torch.testing.assert_close(gradients, torch.autograd.grad(expected, inputs, slope))
    assert all(gradient.any() for gradient in gradients)


def test_the_matching_loss_weighs_rare_and_common_spans_alike():
    logits, overlap = torch.tensor([[[0.3, -1.0]], [[-2.0, 0.5]]]), torch.tensor([1.0, 0.1])
    many = torch.tensor([0, 1, 1, 1, 1])
    torch.testing.assert_close(matching_loss(logits[many], overlap[many]), matching_loss(logits, overlap))


def test_the_matching_loss_needs_no_positive_span():
    assert matching_loss(torch.zeros(3, 1, 2), torch.tensor([0.1, 0.2, 0.5])).isfinite()
