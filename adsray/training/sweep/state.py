"""A sweep's folder, which is also all that it needs to go on after an interruption.

sweep.json                  the format version, and what the trials depend on
trials/<part>-<n>.json      a finished trial, with its predictions beside it if it is complete
trials.csv                  all trials as a table
report.html                 the search at a glance
summary.json                each part's winner
predictions.jsonl           the structure winner's out-of-fold scenes
interest_predictions.csv    the interest winner's out-of-fold scores
splits.csv                  each ad's fold, or "test"
winner.yaml                 the config with both winners' settings
model/                      both winners, retrained on all the ads but the test ones
"""

import json
import re
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from pydantic import ValidationError
from pydantic_core import to_json, to_jsonable_python

from adsray.analysis.facts import describe
from adsray.core import storage
from adsray.core.errors import AdsrayError, bulleted
from adsray.core.formats import Format, write_json
from adsray.core.results import Scene
from adsray.core.tables import to_csv
from adsray.training.config import Config
from adsray.training.dataset import Dataset
from adsray.training.interest_task import InterestTask
from adsray.training.sweep.report import sweep_report
from adsray.training.sweep.trial import Trial
from adsray.training.tasks import Predictions

FORMAT = Format("sweep", "sweep.json", version=1)


class SweepFolder:
    def __init__(self, address: storage.Address) -> None:
        self.address = storage.absolute(address)

    def start(self, conditions: Mapping[str, Any]) -> None:
        """Begin, or go on if the trials that are here ran under the same conditions."""
        conditions = to_jsonable_python(conditions)
        if FORMAT.marks(self.address) and self.trials():
            before = FORMAT.read(self.address)["conditions"]
            before["settings"] = _with_later_settings(before["settings"])
            if changed := [name for name in conditions if conditions[name] != before.get(name)]:
                raise AdsrayError(
                    f"{self.address} holds a sweep with other {' and '.join(changed)}, so its trials "
                    "cannot be compared with new ones. Choose another --out."
                )
        FORMAT.write(self.address, conditions=conditions)

    def trials(self, part: str = r"\w+") -> list[Trial]:
        names = storage.list_names(self._at("trials"))
        return [
            Trial.model_validate_json(storage.read_bytes(self._at("trials", name)))
            for name in names
            if re.fullmatch(rf"{part}-\d+\.json", name)
        ]

    def record(self, trial: Trial, predictions: bytes | None) -> None:
        ended = trial.model_copy(update={"finished_at": time.time()})
        if predictions:
            storage.write_bytes(self._trial_file(trial, "predictions.json"), predictions)
        storage.write_bytes(self._trial_file(trial, "json"), to_json(ended, indent=1))

    def winner(self, part: str) -> Trial:
        trials = self.trials(part)
        if complete := [trial for trial in trials if trial.status == "complete"]:
            return max(complete, key=lambda trial: (trial.score, -trial.number))
        errors = [f"trial {trial.number}: {trial.error}" for trial in trials if trial.error]
        raise AdsrayError(f"no {part} trial finished all its folds{bulleted(errors)}")

    def write_choices(self, config: Config, folds: Mapping[str, int], tested: Iterable[str]) -> None:
        splits = {**folds, **dict.fromkeys(tested, "test")}
        storage.write_bytes(self._at("winner.yaml"), config.to_yaml().encode())
        rows = [{"video": video, "fold": fold} for video, fold in sorted(splits.items())]
        storage.write_bytes(self._at("splits.csv"), to_csv(rows))

    def publish(self, dataset: Dataset, winners: Sequence[Trial], summary: Mapping[str, Any]) -> None:
        storage.write_bytes(self._at("trials.csv"), to_csv([_row(trial) for trial in self.trials()]))
        write_json(self._at("summary.json"), summary)
        storage.write_bytes(self._at("report.html"), sweep_report(self.trials(), summary).encode())
        for winner in winners:
            predictions = json.loads(storage.read_bytes(self._trial_file(winner, "predictions.json")))
            name, render = _PREDICTION_FILES[winner.part]
            storage.write_bytes(self._at(name), render(dataset, dict(sorted(predictions.items()))))

    def _trial_file(self, trial: Trial, ending: str) -> str:
        return self._at("trials", f"{trial.name}.{ending}")

    def _at(self, *names: str) -> str:
        return storage.join(self.address, *names)


def _with_later_settings(settings: dict[str, Any]) -> dict[str, Any]:
    """A setting that has been added since counts as having had its default."""
    with suppress(ValidationError):
        return Config.model_validate(settings).model_dump(mode="json", include=set(settings))
    return settings


def _row(trial: Trial) -> dict[str, Any]:
    """A stopped trial's score covers fewer ads, so it has no place in the column of scores."""
    scores = trial.scores if trial.status == "complete" else {}
    return {
        "part": trial.part,
        "trial": trial.number,
        "status": trial.status,
        "seconds": round(trial.seconds, 1),
        **{name: score for name, score in scores.items() if not isinstance(score, dict)},
        **{f"fold_{fold}": score for fold, score in enumerate(trial.fold_scores)},
        **trial.settings,
        **({"error": trial.error} if trial.error else {}),
    }


def _scene_lines(dataset: Dataset, predictions: Predictions) -> bytes:
    return b"".join(
        to_json(describe(video, dataset.ads[video], [Scene(**scene) for scene in scenes])) + b"\n"
        for video, scenes in predictions.items()
    )


def _interest_table(dataset: Dataset, predictions: Predictions) -> bytes:
    task = InterestTask(dataset)
    return to_csv(
        [
            {"video": video, **span._asdict(), "score": truth, "predicted": predicted}
            for video, scores in predictions.items()
            for span, truth, predicted in zip(task.spans(video), task.truth(video), scores, strict=True)
        ]
    )


_PREDICTION_FILES = {
    "structure": ("predictions.jsonl", _scene_lines),
    "interest": ("interest_predictions.csv", _interest_table),
}
