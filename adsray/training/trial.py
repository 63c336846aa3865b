"""One trial of a sweep: some settings, cross-validated fold by fold."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import optuna
from pydantic import BaseModel

from adsray.core.errors import AdsrayError
from adsray.core.learning import Fit
from adsray.training.config import Config
from adsray.training.space import Space, below
from adsray.training.tasks import Predict, Predictions, Scores, Task

DECODING_TRIES = 12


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
        try:
            config = self.config.changed(trial.settings)
            for split in self.splits:
                held_out.append(
                    task.hold_out(task.train(split.training, config, self.seed, fit), split.held_out)
                )
                trial, predictions = self._scored(task, trial, held_out)
                trial.seconds = time.monotonic() - started
                yield trial, predictions if trial.status == "complete" else None
        except AdsrayError as error:
            yield trial.model_copy(update={"status": "failed", "error": str(error)}), None

    def _scored(self, task: Task, trial: Trial, held_out: Sequence[Predict]) -> tuple[Trial, Predictions]:
        def by_fold(settings: dict[str, Any]) -> list[Predictions]:
            config = self.config.changed(settings)
            return [predict(config) for predict in held_out]

        def measure(predictions: Predictions) -> float:
            return task.score(predictions)[self.metric] or 0.0

        settings, is_last = trial.settings, len(held_out) == len(self.splits)
        if is_last and trial.number > 0:  # The first trial stays the preset itself, as the yardstick.
            settings = self._best_decoding(settings, lambda tried: measure(_pooled(by_fold(tried))))
        folds = by_fold(settings)
        predictions = _pooled(folds)
        scores = task.score(predictions)
        changes = {
            "settings": settings,
            "status": "complete" if is_last else "running",
            "fold_scores": [measure(fold) for fold in folds],
            "pooled_scores": [*trial.pooled_scores, scores[self.metric] or 0.0],
            "scores": scores,
        }
        return trial.model_copy(update=changes), predictions

    def _best_decoding(
        self, settings: dict[str, Any], measure: Callable[[dict[str, Any]], float]
    ) -> dict[str, Any]:
        """Search the settings that need no training on the outputs at hand, starting from the trial's."""
        if not (space := below(self.space, f"{self.part}.decoding")):
            return settings
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        sampler = optuna.samplers.TPESampler(seed=self.seed, n_startup_trials=DECODING_TRIES // 2)
        study = optuna.create_study(direction="maximize", sampler=sampler)
        study.enqueue_trial({path: settings[path] for path in space})
        for _ in range(DECODING_TRIES):
            attempt = study.ask(space)
            study.tell(attempt, measure(settings | attempt.params))
        return settings | study.best_params


def _pooled(folds: Sequence[Predictions]) -> Predictions:
    return {video: predicted for fold in folds for video, predicted in fold.items()}
