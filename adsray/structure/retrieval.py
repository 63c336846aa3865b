"""Tags by the labelled scenes that are most alike."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad

from adsray.structure.config import DecodingConfig

_SAME_SCENE = 0.999
_SCENES_AT_ONCE = 1024


class Index(NamedTuple):
    vectors: Tensor = torch.zeros(0, 0)
    """[scenes, width], of length 1."""
    labels: Tensor = torch.zeros(0, 0)
    """[scenes, tags], true or false."""

    def plus(self, newer: "Index") -> "Index":
        """`newer` may have more tags. A scene that it holds again keeps only its newer labels."""
        if not len(self.vectors):
            return newer
        nearest = [(some @ newer.vectors.T).amax(dim=1) for some in self.vectors.split(_SCENES_AT_ONCE)]
        kept = torch.cat(nearest) < _SAME_SCENE
        labels = pad(self.labels[kept], (0, newer.labels.shape[1] - self.labels.shape[1]))
        return Index(torch.cat([self.vectors[kept], newer.vectors]), torch.cat([labels, newer.labels]))

    def mix(self, vectors: Tensor, classified: Tensor, taught: Tensor, decoding: DecodingConfig) -> Tensor:
        """Mixes retrieved tags with the classifier's. Those it was never taught come from retrieval alone."""
        if not len(self.vectors):
            return classified
        similarity, nearest = (vectors @ self.vectors.T).topk(min(decoding.neighbours, len(self.vectors)))
        weights = (decoding.similarity_exponent * similarity.clamp(min=1e-6).log()).softmax(dim=1)
        retrieved = (weights[..., None] * self.labels[nearest]).sum(dim=1)
        added = (0, self.labels.shape[1] - len(taught))
        shares = torch.where(pad(taught, added), decoding.retrieval_weight, 1.0)
        return pad(classified, added).lerp(retrieved, shares).clamp(0, 1)
