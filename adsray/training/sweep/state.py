"""A sweep's folder, which is also all that it needs to go on after an interruption.

sweep.json holds what the trials depend on and the digests of the results, and trials/ each finished trial
with its predictions. docs/training.md lists the results.
"""

import json
import re
import socket
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import psutil
from pydantic import ValidationError
from pydantic_core import to_json, to_jsonable_python

from adsray.analysis.facts import describe
from adsray.core import storage
from adsray.core.errors import AdsrayError, bulleted
from adsray.core.formats import Format
from adsray.core.outputs import Outputs, digest_of
from adsray.core.results import Scene
from adsray.core.tables import to_csv
from adsray.features.recipe import Recipe
from adsray.model import folder as model_folder
from adsray.model.model import Model
from adsray.training.config import Config
from adsray.training.dataset import Dataset
from adsray.training.sweep.report import sweep_report
from adsray.training.sweep.trial import Trial
from adsray.training.tasks import InterestTask, Predictions

FORMAT = Format("sweep", "sweep.json", version=1)
_TRIAL_FILE = re.compile(r"(structure|interest)-\d+(\.predictions)?\.json")


def check_model_folder(out: storage.Address, outputs: Outputs) -> None:
    """Whether a model that no sweep made may be saved here."""
    above, _, name = storage.absolute(out).rpartition("/")
    is_ours = model_folder.FORMAT.is_as_written(out, "parts")
    outputs.check(storage.join(out, model_folder.FORMAT.file_name), is_ours=is_ours)
    if FORMAT.marks(out) or (name == "model" and FORMAT.marks(above)):
        outputs.refuse(f"{out} belongs to a sweep, and --model would no longer mean its winner")
    elif model_folder.model_in(out) != out:
        outputs.refuse(f"{out} holds a model in model/, and --model would no longer mean that one")
    storage.check_writable(out)


class SweepFolder:
    """A bucket has no locks. So sweep.json names the run that owns the folder, and only that one writes."""

    def __init__(self, address: storage.Address, outputs: Outputs | None = None) -> None:
        self.address = storage.absolute(address)
        self._outputs = outputs or Outputs("sweep")
        self._run = uuid.uuid4().hex
        self._digests: dict[str, str] = {}

    def check(self) -> dict[str, Any]:
        """Refuse a folder in which something would be lost. Returns what its sweep.json says."""
        is_sweep = FORMAT.is_as_written(self.address, "conditions")
        self._outputs.check(self._at(FORMAT.file_name), is_ours=is_sweep)
        saved = FORMAT.read(self.address) if is_sweep else {"digests": {}}
        if (owner := saved.get("owner")) and owner["run"] != self._run and _runs_here(owner):
            raise AdsrayError(f"another sweep is running in {self.address}, as process {owner['pid']}")
        present = [name for name in (*_REPORTS, _MODEL) if storage.exists(self._at(name))]
        digests = {name: digest_of(self._at(name)) for name in present}
        saved.setdefault("digests", digests)  # A sweep from before they were recorded.
        for name in present:
            self._outputs.check(self._at(name), is_ours=digests[name] == saved["digests"].get(name))
        for name in ("model", "trials"):
            if not is_sweep and storage.list_names(self._at(name)):
                self._outputs.refuse(f"{self._at(name)} is not a sweep's")
        # It would stand in front of the winner.
        self._outputs.check(self._at(model_folder.FORMAT.file_name), is_ours=False)
        return saved

    @contextmanager
    def running(self, conditions: Mapping[str, Any], recipe: Recipe | None = None) -> Iterator[None]:
        """Begin, or go on if the trials that are here ran under the same conditions."""
        conditions, saved = to_jsonable_python(conditions), self.check()
        before = saved.get("conditions", {})
        if "settings" in before:
            before["settings"] = _with_later_settings(before["settings"])
        if recipe and recipe.is_met_by(before.get("features", ())):  # A mended feature keeps its meaning.
            before["features"] = conditions["features"]
        if changed := [name for name in conditions if conditions[name] != before.get(name)]:
            if before and (saved.get("owner") or self.trials()) and not self._outputs.overwrite:
                raise AdsrayError(
                    f"{self.address} holds a sweep with other {' and '.join(changed)}, so its trials "
                    "cannot be compared with new ones. Choose another --out, or start anew with --overwrite"
                )
            trials = filter(_TRIAL_FILE.fullmatch, storage.list_names(self._at("trials")))
            self._remove(*(f"trials/{name}" for name in trials), *_REPORTS)
        self._digests = saved["digests"]
        process = psutil.Process()
        owner = {"run": self._run, "host": socket.gethostname(), "pid": process.pid}
        owner["since"] = process.create_time()
        FORMAT.write(self.address, conditions=conditions, digests=self._digests, owner=owner)
        try:
            yield
        finally:
            with suppress(AdsrayError):
                self.check_owner()
                FORMAT.write(self.address, conditions=conditions, digests=self._digests)

    def check_owner(self) -> None:
        if FORMAT.read(self.address).get("owner", {}).get("run") != self._run:
            raise AdsrayError(f"another sweep has taken over {self.address}, so this one stops")

    def trials(self, part: str = "(structure|interest)") -> list[Trial]:
        names = storage.list_names(self._at("trials"))
        return [
            Trial.model_validate_json(storage.read_bytes(self._at("trials", name)))
            for name in names
            if re.fullmatch(rf"{part}-\d+\.json", name)
        ]

    def record(self, trial: Trial, predictions: bytes | None) -> None:
        self.check_owner()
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

    def publish(
        self,
        model: Model,
        config: Config,
        splits: Mapping[str, int | str],
        dataset: Dataset,
        winners: Sequence[Trial],
        summary: Mapping[str, Any],
    ) -> None:
        trials = self.trials()
        reports = {
            "winner.yaml": config.to_yaml().encode(),
            "splits.csv": to_csv([{"video": video, "fold": fold} for video, fold in sorted(splits.items())]),
            "trials.csv": to_csv([_row(trial) for trial in trials]),
            "summary.json": json.dumps(summary, ensure_ascii=False, indent=1).encode() + b"\n",
            "report.html": sweep_report(trials, summary).encode(),
        }
        for winner in winners:
            predictions = json.loads(storage.read_bytes(self._trial_file(winner, "predictions.json")))
            name, render = _PREDICTION_FILES[winner.part]
            reports[name] = render(dataset, dict(sorted(predictions.items())))
        self.check_owner()
        self.check()  # The search may have taken hours.
        self._remove(model_folder.FORMAT.file_name)
        model.save(self._at("model"))
        self._digests[_MODEL] = digest_of(self._at(_MODEL))
        for name, content in reports.items():
            storage.write_bytes(self._at(name), content)
            self._digests[name] = digest_of(self._at(name))

    def _remove(self, *names: str) -> None:
        for address in filter(storage.exists, map(self._at, names)):
            storage.remove(address)

    def _trial_file(self, trial: Trial, ending: str) -> str:
        return self._at("trials", f"{trial.name}.{ending}")

    def _at(self, *names: str) -> str:
        return storage.join(self.address, *names)


def _runs_here(owner: Mapping[str, Any]) -> bool:
    with suppress(psutil.Error):
        process = psutil.Process(owner["pid"])
        is_same = (owner["host"], owner["since"]) == (socket.gethostname(), process.create_time())
        return is_same and process.status() != psutil.STATUS_ZOMBIE
    return False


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
_TABLES = ["trials.csv", "splits.csv", *(name for name, _ in _PREDICTION_FILES.values())]
_REPORTS = ["report.html", "summary.json", "winner.yaml", *_TABLES]
_MODEL = f"model/{model_folder.FORMAT.file_name}"
