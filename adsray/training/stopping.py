"""Stops trials that trail the leader on the same folds."""

from collections.abc import Iterable

from adsray.training.trial import Trial

_TIE = 0.005


class EarlyStopping:
    """A race. Folds differ far more than trials do, so scores are only compared after the same folds."""

    def __init__(self, earlier: Iterable[Trial]) -> None:
        self._in_race = {trial.number: trial.pooled_scores for trial in earlier if trial.status == "complete"}

    def should_stop(self, trial: Trial) -> bool:
        self._in_race.pop(trial.number, None)
        # The first trial is the yardstick, so it runs to the end.
        stops = trial.status == "running" and trial.number > 0 and self._trails(trial.pooled_scores)
        if not stops and trial.status != "failed":
            self._in_race[trial.number] = trial.pooled_scores
        return stops

    def _trails(self, scores: list[float]) -> bool:
        """A trial that is ahead of all others in time is judged on the folds that some have reached."""
        folds = min(len(scores), max(map(len, self._in_race.values()), default=0))
        rivals = [rival[folds - 1] for rival in self._in_race.values() if len(rival) >= folds]
        return bool(rivals) and scores[folds - 1] + _TIE < max(rivals)
