"""What training minimises, for one excerpt at a time."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from adsray.core.arrays import Ints
from adsray.structure.lattice import Lattice

_POSITIVE_IOU = 0.9
_IOU_BANDS = (0.3, 0.7)
_REGRESSION_WEIGHT = 10


def cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    logits = logits.float()  # bf16 would round the targets too.
    return binary_cross_entropy_with_logits(logits, targets.to(logits).expand_as(logits), reduction="none")


def boundary_losses(logits: Tensor, path: Ints) -> Tensor:
    """TEM's cross-entropy at each inner node. `logits` is [nodes, heads]."""
    targets = torch.zeros_like(logits)
    targets[path] = 1
    return cross_entropy(logits, targets)[1:-1].mean(dim=1)


def partition_loss(scores: Tensor, lattice: Lattice, path: Ints) -> Tensor:
    """The negative log-likelihood of the true partition. `scores` is [spans, heads]."""
    marginals, normaliser = lattice.marginals(scores.detach().float().cpu().numpy())
    # The normaliser's gradient is the marginals, so autograd need not trace the recursion.
    slope = (scores.new_tensor(marginals) * (scores - scores.detach())).sum(dim=0)
    true_score = scores[lattice.index(path[:-1], path[1:])].sum(dim=0)
    return (scores.new_tensor(normaliser) + slope - true_score).mean()


def matching_loss(logits: Tensor, overlap: Tensor) -> Tensor:
    """BMN's loss for PEM. `logits` is [spans, heads, 2], for classification and regression.

    BMN draws equally many spans from three bands of IoU. This is the mean of such draws.
    """
    positive = overlap > _POSITIVE_IOU
    classification = cross_entropy(logits[..., 0], positive[:, None]).mean(dim=1)
    regression = (logits[..., 1].sigmoid() - overlap[:, None]).square().mean(dim=1) / 2
    bands = torch.bucketize(overlap, overlap.new_tensor(_IOU_BANDS))
    return _balanced(classification, positive.long()) + _REGRESSION_WEIGHT * _balanced(regression, bands)


def _balanced(losses: Tensor, classes: Tensor) -> Tensor:
    """A mean in which each class that occurs weighs the same."""
    counts = classes.bincount()
    return (losses / counts[classes]).sum() / counts.count_nonzero()
