"""One trial of a sweep: some settings, cross-validated fold by fold."""

import math
import time
from collections.abc import Iterator, Mapping, Sequence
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
                # The first trial stays the preset itself, as the yardstick.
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
