"""Each ad's fold, and the test ads: as files say, or chosen so that no footage leaks."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction

import numpy as np

from adsray.core.arrays import Floats
from adsray.core.errors import AdsrayError, bulleted
from adsray.core.progress import say
from adsray.labels import assign_folds, match_videos
from adsray.training.dataset import Dataset, report_unusable
from adsray.training.tasks import tasks_for

FOLDS = 5
LEAST_TEST_SHARE, MOST_TEST_SHARE = 0.05, 0.5
_PROBES_PER_AD = 16
_ADS_AT_ONCE = 128
"""Every ad meets every other's probes. So many of those stay in the processor's cache."""
_SKETCH_WIDTH = 96
_SAME_PICTURE = 0.8
_LEAST_SHARED_PROBES = 4
"""A logo or a black frame in common is not yet shared footage."""


def folds_for(dataset: Dataset, listed: Mapping[str, int] | None, seed: int) -> dict[str, int]:
    folds = _assigned(dataset, FOLDS, seed) if listed is None else _as_listed(dataset, listed)
    for task in tasks_for(dataset):
        if len({folds[video] for video in task.videos}) < 2:
            raise AdsrayError(f"the ads with {task.part} labels all lie in one fold, and a sweep needs two")
    sizes = Counter(folds.values()).values()
    if listed is None and max(sizes) > 2 * min(sizes):
        say(f"Many ads share footage, so the folds are uneven: from {min(sizes)} to {max(sizes)} ads.")
    return folds


def split_off_test(
    dataset: Dataset, test: float | Sequence[str] | None, seed: int, *, skip_missing: bool = False
) -> tuple[Dataset, Dataset]:
    """The ads to search and train on, and the test ads: a share of them, or those named."""
    if test is None:
        return dataset, dataset.only(())
    tested = (
        _named(dataset, test, skip_missing) if isinstance(test, Sequence) else _drawn(dataset, test, seed)
    )
    for task in tasks_for(dataset):
        if tested.issuperset(task.videos):
            raise AdsrayError(f"--test takes every ad with {task.part} labels, and leaves none to train on")
    return dataset.only(dataset.ads.keys() - tested), dataset.only(tested)


def _drawn(dataset: Dataset, share: float, seed: int) -> set[str]:
    """Some of several balanced folds: the last, since the first get the large groups of shared footage."""
    count = Fraction(share).limit_denominator(round(1 / LEAST_TEST_SHARE)).denominator
    folds = _assigned(dataset, count, seed)
    tails = [{video for video in folds if folds[video] >= first} for first in set(folds.values()) - {0}]
    return min(tails, key=lambda tail: abs(len(tail) - share * len(folds)))


def _named(dataset: Dataset, names: Sequence[str], skip_missing: bool) -> set[str]:
    found = _found(dataset, names)
    absent = [f"{name}: in --test, but not among the labelled ads" for name in names if name not in found]
    report_unusable(absent, skip=skip_missing)
    if not (tested := set(found.values())):
        raise AdsrayError("none of the ads in --test is left")
    sides = {video: int(video in tested) for video in dataset.ads}
    _check_copies(dataset, sides, "--test takes some copies of an ad and leaves others")
    if pairs := {" and ".join(sorted(pair)) for pair in _sharing_footage(dataset) if len(pair & tested) == 1}:
        say(
            f"--test parts ads that seem to share footage, which flatters its score:{bulleted(sorted(pairs))}"
        )
    return tested


def _assigned(dataset: Dataset, count: int, seed: int) -> dict[str, int]:
    tags = {
        video: {tag for scene in dataset.tiled.get(video, ()) for tag in scene.tags} for video in dataset.ads
    }
    return assign_folds(tags, _sharing_footage(dataset), count=count, seed=seed)


def _sharing_footage(dataset: Dataset) -> list[set[str]]:
    return ads_sharing_footage({video: ad.picture for video, ad in dataset.ads.items()})


def _as_listed(dataset: Dataset, listed: Mapping[str, int]) -> dict[str, int]:
    fold_of = {video: listed[name] for name, video in _found(dataset, listed).items()}
    if absent := [video for video in dataset.entries if video not in fold_of]:
        raise AdsrayError(f"--folds gives no fold for these labelled ads:{bulleted(absent)}")
    folds = {video: fold_of[video] for video in dataset.entries}
    _check_copies(dataset, folds, "--folds puts copies of one ad in different folds")
    return folds


def _found(dataset: Dataset, names: Iterable[str]) -> dict[str, str]:
    """The dataset's own name for each of these that it has."""
    video_at = {entry.address: video for video, entry in dataset.entries.items()}
    found = match_videos(names, {entry.address: entry.name for entry in dataset.entries.values()})
    return {name: video_at[address] for name, address in found.items()}


def _check_copies(dataset: Dataset, sides: Mapping[str, int], fault: str) -> None:
    copies = defaultdict(list)
    for video, entry in dataset.entries.items():
        copies[entry.content].append(video)
    if split := [" = ".join(same) for same in copies.values() if len({sides[video] for video in same}) > 1]:
        raise AdsrayError(f"{fault}, which leaks:{bulleted(split)}")


def ads_sharing_footage(pictures: Mapping[str, Floats]) -> list[set[str]]:
    """Pairs in which a quarter of one ad's pictures are seen again in the other."""
    names = list(pictures)
    sketches = _sketches(list(pictures.values()))
    places = (np.arange(_PROBES_PER_AD) + 0.5) / _PROBES_PER_AD
    pairs = []
    for first in range(0, len(names), _ADS_AT_ONCE):
        some = sketches[first : first + _ADS_AT_ONCE]
        probes = np.concatenate([sketch[(places * len(sketch)).astype(int)] for sketch in some]).T.copy()
        for name, sketch in zip(names, sketches, strict=True):
            seen = ((sketch @ probes).max(axis=0) > _SAME_PICTURE).reshape(len(some), _PROBES_PER_AD)
            others = first + np.flatnonzero(seen.sum(axis=1) >= _LEAST_SHARED_PROBES)
            pairs += [{name, names[other]} for other in others if names[other] != name]
    return pairs


def _sketches(ads: list[Floats]) -> list[Floats]:
    """Short unit vectors with about the same angles, less what all pictures have in common."""
    centre = np.mean([ad.mean(0, dtype=np.float32) for ad in ads], axis=0)
    projection = np.random.default_rng(0).standard_normal((len(centre), _SKETCH_WIDTH), np.float32)
    sketches = [(ad - centre) @ projection for ad in ads]
    return [sketch / np.linalg.norm(sketch, axis=1, keepdims=True).clip(min=1e-6) for sketch in sketches]
