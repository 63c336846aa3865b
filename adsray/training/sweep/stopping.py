"""Stops the trials that are unlikely to beat the leader."""

from collections.abc import Iterable, Sequence

from adsray.training.sweep.trial import Split, Trial

_NOISE_OF_ONE_AD = 0.04
"""Chance alone moves a score by about this much, divided by the root of the number of ads."""


class EarlyStopping:
    """A race. Folds differ far more than trials do, so scores are only compared after the same folds.

    The other folds cost as much as several new trials, so a trial earns them only by a clear lead on the
    first. From then on it is stopped only if it is clearly behind.
    """

    def __init__(self, splits: Sequence[Split], earlier: Iterable[Trial] = ()) -> None:
        self._ads = [len(split.held_out) for split in splits]
        self._in_race = {trial.number: trial.pooled_scores for trial in earlier if trial.status == "complete"}

    def should_stop(self, trial: Trial) -> bool:
        self._in_race.pop(trial.number, None)
        # The first trial is the yardstick, so it runs to the end.
        stops = trial.status == "running" and trial.number > 0 and self._falls_short(trial.pooled_scores)
        if not stops and trial.status != "failed":
            self._in_race[trial.number] = trial.pooled_scores
        return stops

    def _falls_short(self, scores: list[float]) -> bool:
        """A trial that is further on than all the others is judged on the folds that some have reached."""
        if not (folds := min(len(scores), max(map(len, self._in_race.values()), default=0))):
            return False
        leader = max(rival[folds - 1] for rival in self._in_race.values() if len(rival) >= folds)
        noise = _NOISE_OF_ONE_AD / sum(self._ads[:folds]) ** 0.5
        return scores[folds - 1] < leader + (noise if len(scores) == 1 else -noise)
