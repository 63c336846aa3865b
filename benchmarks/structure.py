"""`paper`, `default` and its ablations, out of fold, in one table; then `default` over fresh seeds.

    adsray extract ads/videos --store STORE
    python benchmarks/structure.py --store STORE --labels ads/labels.json --folds ads/folds.csv

`--full-size` instead takes a few steps with `paper` at its own size, with BERT fine-tuned.
"""

import argparse
import time
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any

from adsray.features.recipe import Recipe
from adsray.features.store import Store
from adsray.labels import read_folds
from adsray.training.config import Config, load_config
from adsray.training.dataset import Dataset, Labels
from adsray.training.folds import folds_for
from adsray.training.loop import Loop
from adsray.training.tasks import Predict, Scores, StructureTask

COLUMNS = {"mAP": "map", "boundary F1": "boundary_f1", "AUC": "auc", "AUC × F1": "auc_f1"}
DEFAULT = load_config("default")


def changed(config: Config, **structure: Any) -> Config:
    return config.changed({"structure": structure})


def without(modality: str) -> Config:
    return changed(DEFAULT, modalities=[each for each in DEFAULT.structure.modalities if each != modality])


NARROW_PAPER = changed(
    load_config("paper"),
    fusion={"width": 32},
    bmn={"pem_samples": 16, "pem_sampled_width": 32, "pem_width": 16},
)
TRAINED = {
    "`default`": DEFAULT,
    **{f"`default` without {modality}": without(modality) for modality in DEFAULT.structure.modalities},
    "`default` without cues": changed(DEFAULT, cues={"scorers": 0}, bmn={"restraint": 0}),
    "`default` without restraint": changed(DEFAULT, bmn={"restraint": 0}),
    "`paper`, narrow and tuned": changed(
        NARROW_PAPER, schedule={"learning_rate": 0.001, "epochs": 20, "batch_size": 2, "decay": "cosine"}
    ),
}
DECODED: dict[str, dict[str, dict[str, Any]]] = {
    "`default`": {
        "no alignment": {"alignment": "none"},
        "the paper's alignment": {"alignment": "nearest"},
        "re-ranking": {"reranking": 1},
        "no retrieval": {"retrieval_weight": 0},
        "retrieval alone": {"retrieval_weight": 1},
        "NMS": {"selection": "nms"},
    },
    "`paper`, narrow and tuned": {
        "no alignment": {"alignment": "none"},
        "no re-ranking": {"reranking": 0},
        "no retrieval": {"retrieval_weight": 0},
        "the best partition": {"selection": "partition"},
    },
}
"""Variants that need no training of their own."""


class CrossValidation:
    def __init__(self, task: StructureTask, folds: Mapping[str, int], config: Config, seed: int) -> None:
        self._task = task
        self._held_out: list[Predict] = []
        for fold in sorted(set(folds.values())):
            model = task.train([video for video in folds if folds[video] != fold], config, seed, Loop())
            self._held_out.append(task.hold_out(model, [video for video in folds if folds[video] == fold]))

    def scores(self, config: Config) -> Scores:
        return self._task.score({k: v for predict in self._held_out for k, v in predict(config).items()})


def rows(name: str, task: StructureTask, folds: Mapping[str, int], seed: int) -> Iterator[tuple[str, Scores]]:
    config = TRAINED[name]
    validation = CrossValidation(task, folds, config, seed)
    yield name, validation.scores(config)
    for variant, decoding in DECODED.get(name, {}).items():
        yield f"... with {variant}", validation.scores(changed(config, decoding=decoding))


def print_row(name: str, runs: Sequence[Scores]) -> None:
    cells = [f"{fmean(run[key] for run in runs):.3f}" for key in COLUMNS.values()]
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def print_fresh_seeds(task: StructureTask, folds: Mapping[str, int], seeds: Sequence[int]) -> None:
    runs = []
    for seed in seeds:
        runs.append(CrossValidation(task, folds, DEFAULT, seed).scores(DEFAULT))
        print_row(f"`default`, seed {seed}", runs[-1:])
    print_row("`default`, their mean", runs)
    means = {tag: fmean(run["ap_by_tag"][tag] for run in runs) for tag in runs[0]["ap_by_tag"]}
    print(
        "\nMean AP:", ", ".join(f"`{tag}` {ap:.2f}" for tag, ap in sorted(means.items(), key=lambda x: -x[1]))
    )


def train_at_full_size(task: StructureTask, seed: int) -> None:
    bert = Recipe.pin(DEFAULT.features).fused("text")[0].source
    config = changed(load_config("paper"), fusion={"bert": bert})
    videos = sorted(task.videos, key=lambda video: len(task.dataset.ads[video].picture))[:8]
    loop = Loop(on_epoch=lambda epoch, _, loss: print(f"epoch {epoch}: loss {loss:.2f}", flush=True))
    start = time.perf_counter()
    model = task.train(videos, config, seed, loop)
    parameters = sum(each.numel() for each in model.network.parameters())
    print(f"{parameters:,} parameters, the {len(videos)} shortest ads, {time.perf_counter() - start:.0f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for option in ("--store", "--labels", "--folds"):
        parser.add_argument(option, required=True)
    parser.add_argument("--seed", type=int, default=100)
    parser.add_argument("--fresh-seeds", type=int, nargs="*", default=[101, 102, 103])
    parser.add_argument("--only", nargs="*", default=TRAINED, choices=TRAINED, help="the rows to train")
    parser.add_argument("--full-size", action="store_true")
    arguments = parser.parse_args()

    store, labels = Store(arguments.store), Labels.read(arguments.labels, None, None)
    dataset = Dataset.load(labels, store, store.videos(), Recipe.pin(DEFAULT.features), skip_missing=False)
    task, folds = StructureTask(dataset), folds_for(dataset, read_folds(arguments.folds), arguments.seed)
    if arguments.full_size:
        train_at_full_size(task, arguments.seed)
        return
    print(f"| model | {' | '.join(COLUMNS)} |\n|{'---|' * (1 + len(COLUMNS))}")
    for name in arguments.only:
        for row, scores in rows(name, task, folds, arguments.seed):
            print_row(row, [scores])
    if arguments.fresh_seeds:
        print_fresh_seeds(task, folds, arguments.fresh_seeds)


if __name__ == "__main__":
    main()
