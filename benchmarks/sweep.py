"""What early stopping and reuse save: the same 16 configurations, swept with both and then with neither.

    adsray extract ads/videos --store STORE
    python benchmarks/sweep.py --store STORE --labels ads/labels.json --folds ads/folds.csv

The configurations are the preset and 15 drawn at random from the default space. Without reuse, each trial
gets a new worker, which loads the features and reads the folds anew, as in plain Ray Tune.
Each time runs from reading the store to saving the model, and includes starting Ray.
"""

import argparse
import heapq
import random
import tempfile
import time
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from adsray.distributed.sweep import sweep_on_ray
from adsray.features.store import Store
from adsray.training.request import Request
from adsray.training.sweep.plan import Plan
from adsray.training.sweep.state import SweepFolder
from adsray.training.sweep.trial import EarlyStopping, Split, Trial, splits_of

SHUFFLES = 1000


def timed_sweep(request: Request, store: str, plan: Plan) -> tuple[float, list[Trial]]:
    with tempfile.TemporaryDirectory() as out:
        start = time.perf_counter()
        sweep_on_ray(request, request.dataset(Store(store)), plan=plan, folder=SweepFolder(out))
        return time.perf_counter() - start, SweepFolder(out).trials("structure")


def folds_trained(trials: Sequence[Trial]) -> int:
    return sum(len(trial.pooled_scores) for trial in trials)


def best_score(trials: Sequence[Trial]) -> float:
    return max(trial.score for trial in trials if trial.status == "complete")


def trained_with(trials: Sequence[Trial]) -> list[dict[str, object]]:
    return [{path: value for path, value in t.settings.items() if ".decoding." not in path} for t in trials]


def replayed(complete: Sequence[Trial], splits: Sequence[Split], workers: int = 2) -> list[Trial]:
    """Where these trials would have ended if started in this order, with early stopping."""
    stopping, waiting, ended = EarlyStopping(splits), list(range(len(complete))), []
    reports: list[tuple[float, int, int]] = []

    def train(now: float, place: int, folds: int) -> None:
        heapq.heappush(reports, (now + complete[place].seconds / len(splits), place, folds))

    for _ in range(min(workers, len(waiting))):
        train(0, waiting.pop(0), 1)
    while reports:
        now, place, folds = heapq.heappop(reports)
        trial = complete[place]
        if folds < len(trial.pooled_scores):
            trial = trial.model_copy(
                update={"status": "running", "pooled_scores": trial.pooled_scores[:folds]}
            )
        if not stopping.should_stop(trial) and trial.status == "running":
            train(now, place, folds + 1)
            continue
        ended.append(trial)
        if waiting:
            train(now, waiting.pop(0), 1)
    return ended


def print_other_orders(complete: Sequence[Trial], splits: Sequence[Split], seed: int) -> None:
    preset, *drawn = complete
    shuffle = random.Random(seed).sample
    replays = [replayed([preset, *shuffle(drawn, len(drawn))], splits) for _ in range(SHUFFLES)]
    folds = [folds_trained(replay) for replay in replays]
    gaps = [best_score(complete) - best_score(replay) for replay in replays]
    print(
        f"Replayed in {SHUFFLES} other orders: {fmean(folds):.1f} folds ({min(folds)} to {max(folds)}), "
        f"and a winner {fmean(gaps):.4f} below the best ({max(gaps):.4f} at most, "
        f"and within 0.01 in {fmean(gap <= 0.01 for gap in gaps):.0%})."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for option in ("--store", "--labels", "--folds"):
        parser.add_argument(option, required=True)
    parser.add_argument("--config", default="default")
    parser.add_argument("--trials", type=int, default=16)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()

    request = Request.read(labels=given.labels, config=given.config, seed=given.seed)
    plan = Plan.read(request, folds=given.folds, trials=given.trials, random_trials=given.trials)
    seconds, raced = timed_sweep(request, given.store, plan)
    plain_seconds, plain = timed_sweep(request, given.store, replace(plan, stop_early=False, reuse=False))
    assert trained_with(raced) == trained_with(plain), "the two sweeps tried different configurations"

    print("| | time | folds trained | winner's mAP |\n|---|---|---|---|")
    for name, taken, trials in [
        ("the sweep", seconds, raced),
        ("no stopping, no reuse", plain_seconds, plain),
    ]:
        print(f"| {name} | {taken:.0f} s | {folds_trained(trials)} | {best_score(trials):.4f} |")
    print(f"\nThe sweep takes {seconds / plain_seconds:.2f} of the time.")
    print("All configurations:", " ".join(f"{trial.score:.3f}" for trial in plain))
    print_other_orders(plain, splits_of(list(plan.folds), plan.folds), given.seed)


if __name__ == "__main__":
    main()
