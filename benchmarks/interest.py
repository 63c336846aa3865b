"""The paper's runs, ridge regression and `default`, out of fold, in one table.

    adsray extract ads/videos pictures/images --store STORE --config paper
    python benchmarks/interest.py --store STORE --ads ads --pictures pictures

The ads' folder holds interest.csv, folds.csv and labels.json. The pictures' folder holds ratings.csv,
with the columns image, group, fold and score.
"""

import argparse
import csv
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from adsray.core.arrays import Floats, Ints
from adsray.core.time import clips_of
from adsray.features.recipe import Recipe
from adsray.features.store import Store
from adsray.labels import read_folds, read_scenes
from adsray.metrics import paired_bootstrap, spearman
from adsray.training.config import Config, load_config
from adsray.training.dataset import Dataset, Labels
from adsray.training.loop import Loop
from adsray.training.tasks import InterestTask

CARDS = {"end_card", "text_card"}
RIDGE_PENALTIES = (0.1, 0.2, 0.5, 1, 2, 5)


def video_run(text: str, average: str = "after_softmax", **more: str) -> dict[str, Any]:
    return {"model": "video", "video": {"text": text, "average": average, **more}}


PICTURE_INPUTS = "cnn picture context cnn+picture cnn+context picture+context cnn+picture+context"
METHODS = {
    **{
        f"picture model: {each}": {"model": "picture", "picture.inputs": each}
        for each in PICTURE_INPUTS.split()
    },
    "video run 1": video_run("absent"),
    "video run 2": video_run("late"),
    "video run 3": video_run("after_merge"),
    "video run 4": video_run("parallel"),
    "video run 5": video_run("parallel", "before_softmax"),
    "video run 5 on SigLIP 2": video_run("parallel", "before_softmax", picture="picture"),
}


@dataclass(frozen=True, eq=False)
class RatedSet:
    """Arrays have a row for each rating, video after video."""

    task: InterestTask
    folds: Mapping[str, int]

    def by_row(self, of_video: Mapping[str, Any]) -> Any:
        return np.array([of_video[video] for video in self.task.videos for _ in self.task.truth(video)])

    @property
    def truth(self) -> Floats:
        return np.concatenate([self.task.truth(video) for video in self.task.videos])

    def out_of_fold(self, config: Config, seed: int) -> Floats:
        predicted: dict[str, list[float]] = {}
        for fold in sorted(set(self.folds.values())):
            held_out = [video for video in self.task.videos if self.folds[video] == fold]
            training = [video for video in self.task.videos if self.folds[video] != fold]
            predicted |= self.task.hold_out(self.task.train(training, config, seed, Loop()), held_out)(config)
        return np.concatenate([predicted[video] for video in self.task.videos])

    def best_ridge(self) -> Floats:
        """On each span's mean embedding, with whichever penalty does best on these very folds."""
        means = [
            unit(ad.picture[clips_of(span, len(ad.picture))]).mean(0)
            for video, ad in self.task.dataset.ads.items()
            for span in self.task.spans(video)
        ]
        tries = [
            ridge(unit(np.array(means)), self.truth, self.by_row(self.folds), each)
            for each in RIDGE_PENALTIES
        ]
        return max(tries, key=lambda predicted: spearman(self.truth, predicted) or 0)


class Column(NamedTuple):
    title: str
    rated: RatedSet
    groups: Any
    """What the bootstrap draws whole."""
    rows: Any = slice(None)

    def cells(self, predicted: Floats, default: Floats) -> list[str]:
        truth, folds = self.rated.truth[self.rows], self.rated.by_row(self.rated.folds)[self.rows]
        ours, theirs = default[self.rows], predicted[self.rows]
        by_fold = [spearman(truth[folds == fold], theirs[folds == fold]) or 0 for fold in np.unique(folds)]
        score = f"{spearman(truth, theirs) or 0:.3f} ± {np.std(by_fold, ddof=1):.3f}"
        if predicted is default:
            return [score, ""]
        lead = paired_bootstrap(spearman, truth, ours, theirs, groups=self.groups[self.rows], resamples=1000)
        return [score, "{:+.3f} [{:+.3f}, {:+.3f}]".format(*lead)]


def unit(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors.astype(float), axis=1, keepdims=True)


def ridge(features: Floats, truth: Floats, folds: Ints, penalty: float) -> Floats:
    predicted = np.empty(len(truth))
    for fold in np.unique(folds):
        seen = folds != fold
        centred, mean = features - features[seen].mean(0), truth[seen].mean()
        kernel = centred @ centred[seen].T / features[seen].var(0).sum()
        weights = np.linalg.solve(kernel[seen] + penalty * np.eye(seen.sum()), truth[seen] - mean)
        predicted[~seen] = mean + kernel[~seen] @ weights
    return predicted


def load(store: Store, recipe: Recipe, ratings: Path, folds: Path) -> RatedSet:
    dataset = Dataset.load(
        Labels.read(None, ratings, None), store, store.videos(), recipe, skip_missing=False
    )
    return RatedSet(InterestTask(dataset), read_folds(folds))


def columns_for(ads: RatedSet, pictures: RatedSet, scenes_file: Path, pictures_file: Path) -> list[Column]:
    tags = {
        (video, span): tags for video, scenes in read_scenes(scenes_file).items() for span, tags in scenes
    }
    no_card = [
        not CARDS & set(tags[video, span]) for video in ads.task.videos for span in ads.task.spans(video)
    ]
    names = ads.by_row({video: video for video in ads.task.videos})
    subjects = {row["image"]: row["group"] for row in csv.DictReader(pictures_file.read_text().splitlines())}
    return [
        Column(f"{len(no_card)} scenes", ads, names),
        Column(f"{sum(no_card)} without cards", ads, names, np.array(no_card)),
        Column(f"{len(subjects)} pictures", pictures, pictures.by_row(subjects)),
    ]


def print_row(cells: Sequence[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_table(columns: Sequence[Column], methods: Mapping[str, Callable[[RatedSet], Floats]]) -> None:
    """The first method is the one that the others are compared with."""
    print_row(["method", *(text for column in columns for text in (column.title, "`default`'s lead"))])
    print_row(["---"] * (1 + 2 * len(columns)))
    first: dict[RatedSet, Floats] = {}
    for name, method in methods.items():
        predicted = {rated: method(rated) for rated in {column.rated for column in columns}}
        first = first or predicted
        pairs = [column.cells(predicted[column.rated], first[column.rated]) for column in columns]
        print_row([name, *chain.from_iterable(pairs)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--store", required=True)
    parser.add_argument("--ads", type=Path, required=True)
    parser.add_argument("--pictures", type=Path, required=True)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--only", nargs="+", default=[""], help="run the paper's methods whose names hold these"
    )
    arguments = parser.parse_args()

    paper = load_config("paper")
    store, recipe = Store(arguments.store), Recipe.pin(paper.features)
    ads = load(store, recipe, arguments.ads / "interest.csv", arguments.ads / "folds.csv")
    ratings = arguments.pictures / "ratings.csv"
    pictures = load(store, recipe, ratings, ratings)

    def trained_with(config: Config) -> Callable[[RatedSet], Floats]:
        return partial(RatedSet.out_of_fold, config=config, seed=arguments.seed)

    methods = {"`default`": trained_with(load_config("default")), "ridge regression": RatedSet.best_ridge}
    for name, changes in METHODS.items():
        if any(word in name for word in arguments.only):
            methods[name] = trained_with(paper.changed({"interest": changes}))
    print_table(columns_for(ads, pictures, arguments.ads / "labels.json", ratings), methods)


if __name__ == "__main__":
    main()
