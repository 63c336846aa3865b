"""One trial of a sweep: some settings, cross-validated fold by fold until it is stopped or complete."""

import math
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import optuna
from pydantic import BaseModel

from adsray.core.errors import AdsrayError
from adsray.core.learning import Fit
from adsray.training.config import Config
from adsray.training.sweep.space import Space, below
from adsray.training.tasks import Predict, Predictions, Scores, Task

DECODING_TRIES = 12
MOST_ADS_FOR_DECODING = 500
"""Enough to choose a handful of settings, and each try costs ads × indexed scenes."""
_NOISE_OF_ONE_AD = 0.04
"""Chance alone moves a score by about this much, divided by the root of the number of ads."""


class Trial(BaseModel):
    part: str
    number: int
    settings: dict[str, Any]
    status: Literal["running", "complete", "stopped", "failed"] = "running"
    fold_scores: list[float] = []
    pooled_scores: list[float] = []
    """After each fold, the score of all predictions so far. Trials are compared on this."""
    scores: Scores = {}
    seconds: float = 0.0
    finished_at: float | None = None
    """Seconds since the epoch."""
    error: str | None = None

    @property
    def name(self) -> str:
        return f"{self.part}-{self.number:04}"

    @property
    def score(self) -> float:
        return self.pooled_scores[-1]


class Split(NamedTuple):
    training: list[str]
    held_out: list[str]


def splits_of(videos: Sequence[str], folds: Mapping[str, int]) -> list[Split]:
    return [
        Split([v for v in videos if folds[v] != fold], [v for v in videos if folds[v] == fold])
        for fold in sorted({folds[video] for video in videos})
    ]


@dataclass(frozen=True)
class Experiment:
    """What the trials of one part have in common, apart from the data."""

    part: str
    config: Config
    space: Space
    splits: Sequence[Split]
    metric: str
    seed: int

    def run(self, task: Task, trial: Trial, fit: Fit) -> Iterator[tuple[Trial, Predictions | None]]:
        """The trial after each fold. After the last it comes with its out-of-fold predictions."""
        started = time.monotonic()
        held_out: list[Predict] = []
        folds: list[Predictions] = []
        try:
            config = self.config.changed(trial.settings)
            for training, videos in self.splits:
                held_out.append(task.hold_out(task.train(training, config, self.seed, fit), videos))
                folds.append(held_out[-1](config))
                # The first trial stays the preset itself, as the baseline.
                if len(folds) == len(self.splits) and trial.number > 0:
                    trial = trial.model_copy(update={"settings": self._best_decoding(task, trial, held_out)})
                    folds = [predict(self.config.changed(trial.settings)) for predict in held_out]
                trial = self._scored(task, trial, folds, time.monotonic() - started)
                yield trial, _pooled(folds) if trial.status == "complete" else None
        except AdsrayError as error:
            yield trial.model_copy(update={"status": "failed", "error": str(error)}), None

    def _scored(self, task: Task, trial: Trial, folds: Sequence[Predictions], seconds: float) -> Trial:
        scores = task.score(_pooled(folds))
        changes = {
            "status": "complete" if len(folds) == len(self.splits) else "running",
            "fold_scores": [self._measure(task.score(fold)) for fold in folds],
            "pooled_scores": [*trial.pooled_scores, self._measure(scores)],
            "scores": scores,
            "seconds": seconds,
        }
        return trial.model_copy(update=changes)

    def _measure(self, scores: Scores) -> float:
        return scores[self.metric] or 0.0

    def _best_decoding(self, task: Task, trial: Trial, held_out: Sequence[Predict]) -> dict[str, Any]:
        """Search the settings that need no training on the outputs at hand, starting from the trial's."""
        if not (space := below(self.space, f"{self.part}.decoding")):
            return trial.settings
        every = math.ceil(sum(len(split.held_out) for split in self.splits) / MOST_ADS_FOR_DECODING)
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        sampler = optuna.samplers.TPESampler(seed=self.seed, n_startup_trials=DECODING_TRIES // 2)
        study = optuna.create_study(direction="maximize", sampler=sampler)
        study.enqueue_trial({path: trial.settings[path] for path in space})
        for _ in range(DECODING_TRIES):
            attempt = study.ask(space)
            config = self.config.changed(trial.settings | attempt.params)
            folds = [predict(config, every) for predict in held_out]
            study.tell(attempt, self._measure(task.score(_pooled(folds))))
        return trial.settings | study.best_params


def _pooled(folds: Sequence[Predictions]) -> Predictions:
    return {video: predicted for fold in folds for video, predicted in fold.items()}


class EarlyStopping:
    """Folds differ far more than trials do, so scores are only compared after the same folds.

    The other folds cost as much as several new trials, so a trial earns them only by a clear lead on the
    first. From then on it is stopped only if it is clearly behind.
    """

    def __init__(self, splits: Sequence[Split], earlier: Iterable[Trial] = ()) -> None:
        self._ads = [len(split.held_out) for split in splits]
        self._curves = {trial.number: trial.pooled_scores for trial in earlier if trial.status == "complete"}

    def should_stop(self, trial: Trial) -> bool:
        self._curves.pop(trial.number, None)
        # The first trial is the baseline, so it runs to the end.
        stops = trial.status == "running" and trial.number > 0 and self._falls_short(trial.pooled_scores)
        if not stops and trial.status != "failed":
            self._curves[trial.number] = trial.pooled_scores
        return stops

    def _falls_short(self, scores: list[float]) -> bool:
        """A trial that is further on than all the others is judged on the folds that some have reached."""
        if not (folds := min(len(scores), max(map(len, self._curves.values()), default=0))):
            return False
        leader = max(curve[folds - 1] for curve in self._curves.values() if len(curve) >= folds)
        noise = _NOISE_OF_ONE_AD / sum(self._ads[:folds]) ** 0.5
        return scores[folds - 1] < leader + (noise if len(scores) == 1 else -noise)
