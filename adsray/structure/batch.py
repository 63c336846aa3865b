"""Excerpts side by side, as tensors.

Clips and text are padded. Nodes and spans are not: those of all excerpts stand in one list each.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize
from torch.nn.utils.rnn import pad_sequence

from adsray.core.arrays import Floats, Ints
from adsray.structure.excerpts import Excerpt


class Batch(NamedTuple):
    clips: Tensor
    """[all clips, columns] The tracks side by side, each a unit vector."""
    clip_mask: Tensor
    """[excerpts, clips]"""
    text: Tensor
    text_mask: Tensor
    excerpt: Tensor
    joint: Tensor
    """[nodes] Each node's excerpt, and its joint counted from that excerpt's start."""
    first: Tensor
    last: Tensor
    """[spans] Each span's nodes."""
    joint_cues: Tensor
    span_cues: Tensor

    @classmethod
    def of(cls, excerpts: Sequence[Excerpt]) -> Self:
        lattices = [excerpt.lattice for excerpt in excerpts]
        nodes = [len(lattice.joints) for lattice in lattices]
        offsets = np.repeat(np.cumsum(nodes) - nodes, [len(lattice.first) for lattice in lattices])
        tracks = zip(*(excerpt.tracks for excerpt in excerpts), strict=True)
        texts = [torch.tensor(excerpt.text) for excerpt in excerpts]
        return cls(
            torch.cat([normalize(joined(track).float()) for track in tracks], dim=1),
            _mask([len(excerpt.tracks[0]) for excerpt in excerpts]),
            pad_sequence(texts, batch_first=True),
            _mask([len(text) for text in texts]),
            torch.repeat_interleave(torch.tensor(nodes)),
            joined([lattice.joints - lattice.joints[0] for lattice in lattices]),
            joined([lattice.first for lattice in lattices]) + torch.from_numpy(offsets),
            joined([lattice.last for lattice in lattices]) + torch.from_numpy(offsets),
            joined([excerpt.joint_cues for excerpt in excerpts]).float(),
            joined([excerpt.span_cues for excerpt in excerpts]).float(),
        )

    def padded(self, clips: Tensor) -> Tensor:
        """From [all clips, width] to [excerpts, clips, width]."""
        return clips.new_zeros(*self.clip_mask.shape, clips.shape[1]).index_put((self.clip_mask,), clips)

    def inside(self, spans: Tensor) -> Tensor:
        """[spans, all clips] Which clips lie in each of these spans."""
        lengths = self.clip_mask.sum(dim=1)
        joints = self.joint + (lengths.cumsum(dim=0) - lengths)[self.excerpt]
        clips = torch.arange(len(self.clips), device=spans.device)
        return (joints[self.first[spans], None] <= clips) & (clips < joints[self.last[spans], None])


def joined(arrays: Sequence[Floats | Ints]) -> Tensor:
    return torch.from_numpy(np.concatenate(arrays))


def _mask(lengths: list[int]) -> Tensor:
    return torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]
