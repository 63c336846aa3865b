"""Rebuilds the built-in model, and measures its recipe out of fold for its card.

    python benchmarks/built_in.py ADS --work WORK

ADS holds videos/, labels.json, interest.csv and folds.csv. An interrupted run goes on from WORK.
"""

import argparse
import json
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

import adsray
from adsray.features.store import Store
from adsray.labels import read_folds
from adsray.model.folder import BUILT_IN
from adsray.model.model import Model
from adsray.structure.retrieval import Index
from adsray.structure.structurer import Structurer
from adsray.training.config import CONFIGS, Config, load_config, read_yaml
from adsray.training.dataset import Dataset, Labels
from adsray.training.folds import folds_for
from adsray.training.loop import Loop
from adsray.training.tasks import Scores, Task, tasks_for

TAGS = CONFIGS / "built_in" / "tags.txt"
NO_RETRIEVAL = {"structure.decoding.retrieval_weight": 0.0}
FRESH_SEEDS = (201, 202, 203)


def as_shipped(part: Any) -> Any:
    """The index holds a vector for each training scene, which is not ours to hand out."""
    return replace(part, index=Index()) if isinstance(part, Structurer) else part


def sweep(ads: Path, work: Path, store: Path, trials: int) -> Model:
    space = read_yaml(CONFIGS / "spaces" / "default.yaml")
    for setting in (*NO_RETRIEVAL, "structure.decoding.neighbours"):
        del space[setting]
    work.mkdir(parents=True, exist_ok=True)
    (work / "space.yaml").write_text(json.dumps(space))
    summary = adsray.run(
        ads / "videos",
        labels=ads / "labels.json",
        interest=ads / "interest.csv",
        folds=ads / "folds.csv",
        tags=TAGS,
        config=load_config("default").changed(NO_RETRIEVAL),
        space=work / "space.yaml",
        trials=trials,
        speech=False,
        store=store,
        out=work / "sweep",
    )
    return Model.load(summary["model"])


def out_of_fold(task: Task, folds: dict[str, int], config: Config, seed: int) -> Scores:
    predictions = {}
    for fold in set(folds.values()):
        trained = task.train([video for video in task.videos if folds[video] != fold], config, seed, Loop())
        held_out = [video for video in task.videos if folds[video] == fold]
        predictions |= task.hold_out(as_shipped(trained), held_out)(config)
    return task.score(predictions)


def mean_of(runs: list[Any]) -> Any:
    if isinstance(runs[0], dict):
        return {name: mean_of([run[name] for run in runs]) for name in runs[0] if runs[0][name] is not None}
    return round(fmean(runs), 3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("ads", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--store", type=Path, help="default: WORK/store")
    parser.add_argument("--trials", type=int, default=16)
    ads, work, store, trials = vars(parser.parse_args()).values()

    model = sweep(ads, work, store or work / "store", trials)
    assert model.structure
    assert model.interest
    config = Config(structure=model.structure.config, interest=model.interest.config)
    labels, opened = (
        Labels.read(ads / "labels.json", ads / "interest.csv", TAGS),
        Store(store or work / "store"),
    )
    dataset = Dataset.load(labels, opened, opened.videos(), model.recipe, skip_missing=False)
    folds = folds_for(dataset, read_folds(ads / "folds.csv"), seed=0)
    figures: dict[str, Any] = {"seeds": FRESH_SEEDS}
    for task in tasks_for(dataset):
        runs = [out_of_fold(task, folds, config, seed) for seed in FRESH_SEEDS]
        figures[task.part] = mean_of(runs) | {"by_seed": [round(run[task.metrics[0]], 3) for run in runs]}
    card = {"name": "built-in", "labels": "model-labelled", **model.card, "out_of_fold": figures}
    replace(model, structure=as_shipped(model.structure), card=card).save(BUILT_IN)
    print(json.dumps(figures, indent=1))


if __name__ == "__main__":
    main()
