"""Folds for cross-validation: read from a table, or assigned."""

import re
from collections.abc import Iterable, Mapping, Set

import numpy as np

from adsray.core.arrays import Floats, Ints
from adsray.core.errors import AdsrayError
from adsray.core.storage import Address
from adsray.labels.table import Column, Row
from adsray.labels.videos import read_by_video

FOLD = Column("fold", "folds foldid foldno foldnumber foldindex kfold cvfold", "split")


def read_folds(address: Address) -> dict[str, int]:
    """Each video's fold, renumbered from 0 in the order of the file's own numbers or letters."""
    folds = read_by_video(address, FOLD, _fold)
    if len({type(fold) for fold in folds.values()}) > 1:
        raise AdsrayError(f"{address}: the folds mix numbers and letters: {set(folds.values())}")
    if len(names := sorted(set(folds.values()))) < 2:
        raise AdsrayError(f"{address}: puts every video in one fold, and cross-validation needs at least 2")
    return {video: names.index(fold) for video, fold in folds.items()}


def _fold(row: Row) -> int | str:
    cell = row.need(FOLD)
    match = re.fullmatch(r"(?:fold[\s_-]*)?(?:(\d{1,9})(?:[.,]0*)?|([a-z]))", str(cell).casefold())
    if not match:
        raise AdsrayError(f"{cell!r} is not a fold. Write a whole number from 0 up, or a letter")
    return match[2] or int(match[1])


def assign_folds(
    tags_by_video: Mapping[str, Set[str]], groups: Iterable[Set[str]], *, count: int = 5, seed: int = 0
) -> dict[str, int]:
    """Folds of about one size, with each tag spread evenly and each group of ads kept together."""
    videos = sorted(tags_by_video)
    unit_of = _units(videos, groups)
    unit_count = len(set(unit_of.tolist()))
    if min(count, unit_count) < 2:
        raise AdsrayError(
            "cross-validation needs at least 2 folds, and 2 labelled ads that share no footage; "
            f"got {count} folds and {unit_count} such ads"
        )
    tags = {tag: column for column, tag in enumerate(sorted(set().union(*tags_by_video.values())), 1)}
    # Column 0 counts a unit's ads, and each other column its ads with one tag.
    loads = np.zeros((unit_count, 1 + len(tags)))
    for video, unit in zip(videos, unit_of, strict=True):
        loads[unit, [0, *(tags[tag] for tag in tags_by_video[video])]] += 1
    fold_of = _deal(loads, min(count, unit_count), np.random.default_rng(seed))
    return dict(zip(videos, fold_of[unit_of].tolist(), strict=True))


def _units(videos: list[str], groups: Iterable[Set[str]]) -> Ints:
    """Numbers the ads so that those linked by a chain of groups, even through unlabelled ads, agree."""
    from scipy.cluster.hierarchy import DisjointSet

    linked = DisjointSet(videos)
    for group in map(list, groups):
        for video in group:
            linked.add(video)
            linked.merge(group[0], video)
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(linked[video], len(numbers)) for video in videos], dtype=int)


def _deal(loads: Floats, count: int, random: np.random.Generator) -> Ints:
    """Large units and rare tags go first, each to the fold with room that has least of its tags."""
    totals = loads.sum(axis=0)
    rarest = np.where(loads > 0, totals, np.inf).min(axis=1)
    held = np.zeros((count, loads.shape[1]))
    fold_of = np.empty(len(loads), dtype=int)
    for dealt, unit in enumerate(np.lexsort((random.random(len(loads)), rarest, -loads[:, 0]))):
        sizes = held[:, 0]
        # Staying within one ad of the emptiest fold leaves the tags a choice, until the last round.
        slack = 1 if loads[unit, 0] == 1 and len(loads) - dealt > count and sizes.all() else 0
        crowding = held @ (loads[unit] / totals)
        fold_of[unit] = np.where(sizes <= sizes.min() + slack, crowding, np.inf).argmin()
        held[fold_of[unit]] += loads[unit]
    return fold_of
