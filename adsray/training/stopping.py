"""Stops trials that trail the others on the same folds."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from adsray.training.trial import Trial

_KEPT_SHARE = 1 / 3
_LEAST_RIVALS = 2
_TIE = 0.005


class EarlyStopping:
    """Folds differ far more than trials do, so a score is only ever compared after the same folds."""

    def __init__(self, earlier: Iterable[Trial]) -> None:
        self._scores_after: dict[int, dict[int, float]] = defaultdict(dict)
        for trial in earlier:
            self._note(trial)

    def should_stop(self, trial: Trial) -> bool:
        self._note(trial)
        if trial.status != "running" or trial.number == 0:
            return False
        scores = self._scores_after[len(trial.pooled_scores)]
        rivals = [score for number, score in scores.items() if number != trial.number]
        return len(rivals) >= _LEAST_RIVALS and bool(
            trial.score + _TIE < np.quantile(rivals, 1 - _KEPT_SHARE)
        )

    def _note(self, trial: Trial) -> None:
        for folds, score in enumerate(trial.pooled_scores, 1):
            self._scores_after[folds][trial.number] = score
