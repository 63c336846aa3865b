"""What the training loop is handed: examples, the way to batch them, and a module that gives their loss."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from adsray.core.arrays import Ints
from adsray.structure import losses
from adsray.structure.batch import Batch, joined
from adsray.structure.config import StructureConfig
from adsray.structure.excerpts import Excerpt
from adsray.structure.lattice import Lattice
from adsray.structure.network import Network
from adsray.structure.scoring import credit
from adsray.structure.tagging import Tagged
from adsray.structure.truth import Targets


class Example(NamedTuple):
    excerpt: Excerpt
    targets: Targets


class LabelledBatch(NamedTuple):
    batch: Batch
    partitions: list[tuple[Lattice, Ints]]
    overlap: Tensor
    proposals: Tensor
    """The spans that the tagger learns from."""
    tags: Tensor


def collate(examples: list[Example], random: np.random.Generator) -> LabelledBatch:
    proposals, tags, offset = [], [], 0
    for excerpt, targets in examples:
        spans = _draw_proposals(excerpt.lattice, targets, random)
        proposals.append(offset + spans)
        tags.append(targets.tags[targets.scene[spans]])
        offset += len(targets.overlap)
    return LabelledBatch(
        Batch.of([excerpt for excerpt, _ in examples]),
        [(excerpt.lattice, targets.path) for excerpt, targets in examples],
        joined([targets.overlap for _, targets in examples]),
        joined(proposals),
        joined(tags),
    )


def _draw_proposals(lattice: Lattice, targets: Targets, random: np.random.Generator) -> Ints:
    """The true scenes, and as many other spans, which overlap them about as well as proposals do."""
    true = lattice.index(targets.path[:-1], targets.path[1:])
    odds = targets.overlap.astype(float) ** 2
    return np.concatenate([true, random.choice(len(odds), len(true), p=odds / odds.sum())])


class Learner(nn.Module):
    def __init__(self, network: Network, config: StructureConfig, example_count: int) -> None:
        super().__init__()
        self.network = network
        self._bmn = config.bmn
        self._penalty = config.tagging.penalty / example_count
        self._restraint = config.bmn.restraint / example_count

    def forward(self, labelled: LabelledBatch) -> Tensor:
        encoded = self.network.encode(labelled.batch)
        boundary_logits, span_logits, boldness = self.network.match(encoded)
        total = self._segmentation(labelled, boundary_logits.float(), span_logits.float())
        total = total + self._restraint * boldness
        total = total + _tagging(labelled, self.network.tag(encoded, labelled.proposals))
        return (
            total / len(labelled.partitions)
            + self._penalty * self.network.tagger.classifier.weight.square().sum()
        )

    def _segmentation(self, labelled: LabelledBatch, boundary_logits: Tensor, span_logits: Tensor) -> Tensor:
        nodes = [len(lattice.joints) for lattice, _ in labelled.partitions]
        spans = [len(lattice.first) for lattice, _ in labelled.partitions]
        parts = boundary_logits.split(nodes), span_logits.split(spans), labelled.overlap.split(spans)
        each = []
        for (lattice, path), boundaries, logits, overlap in zip(labelled.partitions, *parts, strict=True):
            tem = losses.boundary_losses(boundaries, path)
            if self._bmn.objective == "partition":
                scores = logits[..., 0] + boundaries[lattice.last]
                each.append(tem.sum() + self._bmn.pem_weight * losses.partition_loss(scores, lattice, path))
            else:
                pem = losses.matching_loss(logits, overlap)
                each.append(tem.sum() / max(len(tem), 1) + self._bmn.pem_weight * pem)
        return torch.stack(each).sum()


def _tagging(labelled: LabelledBatch, tagged: Tagged) -> Tensor:
    overlap = labelled.overlap[labelled.proposals]
    tags = credit(overlap) * losses.cross_entropy(tagged.tag_logits, labelled.tags).sum(dim=1)
    return (tags + losses.cross_entropy(tagged.overlap_logits, overlap)).sum()
