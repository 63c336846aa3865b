"""Which fold each ad is held out in: as a file says, or assigned so that no footage leaks."""

from collections import defaultdict
from collections.abc import Mapping

from adsray.core.errors import AdsrayError, bulleted
from adsray.labels import assign_folds, match_videos
from adsray.training.dataset import Dataset
from adsray.training.footage import ads_sharing_footage
from adsray.training.tasks import tasks_for


def folds_for(dataset: Dataset, listed: Mapping[str, int] | None, seed: int) -> dict[str, int]:
    folds = _assigned(dataset, seed) if listed is None else _as_listed(dataset, listed)
    for task in tasks_for(dataset):
        if len({folds[video] for video in task.videos}) < 2:
            raise AdsrayError(f"the ads with {task.part} labels all lie in one fold, and a sweep needs two")
    return folds


def _assigned(dataset: Dataset, seed: int) -> dict[str, int]:
    tags = {
        video: {tag for scene in dataset.tiled.get(video, ()) for tag in scene.tags} for video in dataset.ads
    }
    pictures = {video: ad.picture for video, ad in dataset.ads.items()}
    return assign_folds(tags, ads_sharing_footage(pictures), seed=seed)


def _as_listed(dataset: Dataset, listed: Mapping[str, int]) -> dict[str, int]:
    found = match_videos(listed, {entry.address: entry.name for entry in dataset.entries.values()})
    fold_at = {address: listed[name] for name, address in found.items()}
    if absent := [video for video, entry in dataset.entries.items() if entry.address not in fold_at]:
        raise AdsrayError(f"--folds gives no fold for these labelled ads:{bulleted(absent)}")
    folds = {video: fold_at[entry.address] for video, entry in dataset.entries.items()}

    copies = defaultdict(list)
    for video, entry in dataset.entries.items():
        copies[entry.content].append(video)
    if split := [" = ".join(same) for same in copies.values() if len({folds[video] for video in same}) > 1]:
        raise AdsrayError(f"--folds puts copies of one ad in different folds, which leaks:{bulleted(split)}")
    return folds
