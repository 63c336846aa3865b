"""A sweep as one HTML page, which needs no script and no network."""

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import jinja2
import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution

from adsray.training.sweep.trial import Trial

LEAST_TRIALS = 15
"""For importances. They describe the best third, and Optuna wants five trials in it."""
_MOST_CHOICES = 4
_TEMPLATE = Path(__file__).with_suffix(".html")
_METRIC_NAMES = {
    "map": "mAP",
    "boundary_f1": "boundary F1",
    "auc": "AUC",
    "auc_f1": "AUC × F1",
    "spearman": "Spearman's rank correlation",
    "interest_map": "MAP",
    "interest_map_at_10": "MAP@10",
}


def sweep_report(trials: Sequence[Trial], summary: Mapping[str, Any]) -> str:
    """`summary` names each part's winner and metric."""
    by_part: dict[str, list[Trial]] = {}
    for trial in sorted(trials, key=lambda trial: trial.number):
        by_part.setdefault(trial.part, []).append(trial)
    parts = [_part(by_part[name], chosen) for name, chosen in summary.items() if name in by_part]
    templates = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.filters |= {"score": "{:.3f}".format, "setting": _setting, "duration": _duration}
    template = templates.from_string(_TEMPLATE.read_text(encoding="utf-8"))
    return template.render(parts=parts, least_trials=LEAST_TRIALS)


def _part(trials: Sequence[Trial], chosen: Mapping[str, Any]) -> dict[str, Any]:
    [winner] = (trial for trial in trials if trial.number == chosen["trial"])
    scored = [trial for trial in trials if trial.status in ("complete", "stopped")]
    ends = seconds_until_end(scored)
    complete = sorted((t for t in scored if t.status == "complete"), key=lambda t: ends[t.number])
    ap_by_tag = winner.scores.get("ap_by_tag", {})
    return {
        "name": winner.part,
        "metric": _METRIC_NAMES.get(chosen["metric"], chosen["metric"]),
        "trials": trials,
        "complete": complete,
        "winner": winner,
        "test_score": chosen.get("test_score"),
        "test_ads": chosen.get("test", {}).get("ads"),
        "settings": list(dict.fromkeys(path for trial in trials for path in trial.settings)),
        "ends": ends,
        "time_axis": _Axis(0, max(ends.values()) or 1),
        "score_axis": _Axis.around([trial.score for trial in complete]),
        "best": [(ends[trial.number], trial.score) for trial in _records(complete)],
        "importances": importances(scored),
        "fold_deviation": statistics.stdev(winner.fold_scores) if len(winner.fold_scores) > 1 else None,
        "fold_axis": _Axis.around([*winner.fold_scores, winner.score]),
        "ap_by_tag": sorted(ap_by_tag.items(), key=lambda pair: -pair[1]),
    }


@dataclass(frozen=True)
class _Axis:
    """Places values in percent, so that a chart stretches with the page and its text does not."""

    low: float
    high: float

    @classmethod
    def around(cls, scores: Sequence[float]) -> Self:
        return cls(math.floor(min(scores) * 100 - 0.2) / 100, math.ceil(max(scores) * 100 + 0.2) / 100)

    @property
    def ticks(self) -> tuple[float, float, float]:
        return self.low, (self.low + self.high) / 2, self.high

    def x(self, value: float) -> str:
        return f"{(value - self.low) / (self.high - self.low):.2%}"

    def y(self, value: float) -> str:
        return self.x(self.low + self.high - value)


def seconds_until_end(trials: Sequence[Trial]) -> dict[int, float]:
    """By trial number. The clock stands still while no trial runs, as before a sweep is resumed."""
    spans = sorted(((t.finished_at or t.seconds) - t.seconds, t.seconds, t.number) for t in trials)
    idle = busy_until = 0.0
    ends = {}
    for start, seconds, number in spans:
        idle += max(start - busy_until, 0)
        busy_until = max(busy_until, start + seconds)
        ends[number] = start + seconds - idle
    return ends


def _records(trials: Sequence[Trial]) -> list[Trial]:
    """Those that beat all before them."""
    records = [trials[0]]
    for trial in trials:
        if trial.score > records[-1].score:
            records.append(trial)
    return records


def importances(trials: Sequence[Trial]) -> dict[str, float]:
    """Each setting's share in what sets the best third apart. Empty if the trials cannot tell.

    Decoding settings are left out, since each complete trial has already chosen its best.
    """
    # Scores after different folds do not compare, so the trial that got further is the better one.
    standings = _ranks([(len(trial.pooled_scores), trial.score) for trial in trials])
    if len(trials) < LEAST_TRIALS or sum(rank > 0 for rank in standings) < len(trials) / 3:
        return {}
    paths = [path for path in trials[0].settings if ".decoding." not in path]
    columns = {path: _column([trial.settings[path] for trial in trials]) for path in paths}
    distributions = {path: distribution for path, (distribution, _) in columns.items()}
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(direction="maximize")
    for row, standing in enumerate(standings):
        settings = {path: values[row] for path, (_, values) in columns.items()}
        study.add_trial(optuna.create_trial(params=settings, distributions=distributions, value=standing))
    evaluator = optuna.importance.PedAnovaImportanceEvaluator(target_quantile=1 / 3)
    return optuna.importance.get_param_importances(study, evaluator=evaluator)


def _column(values: Sequence[Any]) -> tuple[BaseDistribution, Sequence[Any]]:
    """Numbers count by rank, so it does not matter whether their range was a logarithmic one."""
    choices = list(dict.fromkeys(values))
    if len(choices) > _MOST_CHOICES and all(isinstance(value, int | float) for value in choices):
        return FloatDistribution(0, len(choices) - 1), _ranks(values)
    return CategoricalDistribution(choices), values


def _ranks(values: Sequence[Any]) -> list[int]:
    rank_of = {value: rank for rank, value in enumerate(sorted(set(values)))}
    return [rank_of[value] for value in values]


def _setting(value: object) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{round(seconds, 1):.3g} s"
    return f"{seconds / 60:.1f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
