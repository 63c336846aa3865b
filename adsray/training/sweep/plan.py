"""How the user asks to have a sweep run."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from adsray.core.errors import UsageError
from adsray.core.storage import Address
from adsray.labels import read_folds, read_video_list
from adsray.training.folds import LEAST_TEST_SHARE, MOST_TEST_SHARE
from adsray.training.request import Request
from adsray.training.sweep.space import Space, below, load_space
from adsray.training.sweep.trial import Experiment, splits_of
from adsray.training.tasks import Task, checked_metric


@dataclass(frozen=True)
class Plan:
    space: Space
    folds: Mapping[str, int] | None
    test: float | Sequence[str] | None
    """A share of the ads, or their names."""
    metric: str | None
    trials: int
    holdout: bool = False
    """Try only the first fold: of five, that is an 80/20 split."""
    stop_early: bool = True
    reuse: bool = True
    """A worker stays for the next trial, with the features that it has loaded."""
    random_trials: int = 5
    """How many trials are drawn at random before Optuna follows the scores."""

    @classmethod
    def read(
        cls,
        request: Request,
        *,
        folds: Address | None = None,
        test: float | Address | None = None,
        space: Address | None = None,
        metric: str | None = None,
        **others: Any,
    ) -> Self:
        return cls(
            load_space(space, request.config),
            read_folds(folds) if folds else None,
            None if test is None else _share_or_names(test),
            checked_metric(metric, request.labels),
            **others,
        )

    def experiment(self, request: Request, task: Task, folds: Mapping[str, int]) -> Experiment:
        splits = splits_of(task.videos, folds)[: 1 if self.holdout else None]
        metric = self.metric if self.metric in task.metrics else task.metrics[0]
        return Experiment(
            task.part, request.config, below(self.space, task.part), splits, metric, request.seed
        )


def _share_or_names(test: float | Address) -> float | list[str]:
    if not isinstance(test, int | float):
        if not (written := re.fullmatch(r"(-?\d*[.,]?\d+) ?(%?)", str(test))):
            return read_video_list(test)
        test = float(written[1].replace(",", ".")) / (100 if written[2] else 1)
    if not LEAST_TEST_SHARE <= test <= MOST_TEST_SHARE:
        raise UsageError(
            f"--test is {test:g}. Give a share from {LEAST_TEST_SHARE} to {MOST_TEST_SHARE}, "
            "such as 0.2 or 20%, or a table of videos"
        )
    return test
