"""An ad's labelled scenes as arrays, and what they ask of the network."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from adsray.core.arrays import Floats, Ints
from adsray.core.time import CLIP_S, clips_of, iou
from adsray.labels.types import LabelledScene, Tag
from adsray.structure.lattice import Lattice


class Targets(NamedTuple):
    path: Ints
    """The nodes of the true partition."""
    overlap: Floats
    """[spans] The IoU with the true scene that fits best."""
    scene: Ints
    """[spans] That scene's row in `tags`."""
    tags: Floats


class Truth(NamedTuple):
    spans_s: Floats
    clips: Ints
    """[scenes, 2] Even the shortest scene has a clip."""
    tags: Floats
    """[scenes, tags], 0 or 1."""

    @classmethod
    def of(cls, scenes: Sequence[LabelledScene], tags: Sequence[Tag], clip_count: int) -> Self:
        clips = [clips_of(scene.span, clip_count) for scene in scenes]
        return cls(
            np.array([scene.span for scene in scenes]),
            np.array([(each.start, each.stop) for each in clips]),
            np.array([[tag.name in scene.tags for tag in tags] for scene in scenes], np.float32),
        )

    def targets(self, lattice: Lattice) -> Targets:
        """For a lattice over the whole ad or a part of it. Each boundary moves to its nearest node."""
        spans = (self.spans_s / CLIP_S).clip(lattice.joints[0], lattice.joints[-1])
        # On a tie the earlier node wins, as it does in `clips_of`.
        nearest = np.abs(spans[1:, :1] - lattice.joints).argmin(axis=1)
        overlaps = iou(lattice.clips[:, None].astype(float), spans)
        path = np.union1d(nearest, [0, len(lattice.joints) - 1])
        return Targets(path, overlaps.max(axis=1).astype(np.float32), overlaps.argmax(axis=1), self.tags)
