"""One video's true and predicted scenes, side by side."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from adsray.core.arrays import Floats
from adsray.core.time import iou
from adsray.labels import LabelledScene, PredictedScene

IOU_THRESHOLDS = np.linspace(0.5, 0.95, 10)


class Video(NamedTuple):
    truth: Sequence[LabelledScene]
    predicted: Sequence[PredictedScene]

    def ious(self) -> Floats:
        """Shaped [predicted, true]."""
        predicted = np.array([scene.span for scene in self.predicted], dtype=float).reshape(-1, 1, 2)
        return iou(predicted, np.array([scene.span for scene in self.truth], dtype=float).reshape(1, -1, 2))
