"""Rank correlation, and whether one method beats another by more than the luck of the sample."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from adsray.core.arrays import Floats


class Difference(NamedTuple):
    """The first method's score less the second's, with its 95% interval."""

    value: float
    low: float
    high: float


def paired_bootstrap(
    measure: Callable[[Floats, Floats], float | None],
    truth: Floats,
    first: Floats,
    second: Floats,
    *,
    groups: Sequence[str],
    resamples: int = 2000,
    seed: int = 0,
) -> Difference:
    """Both methods face the same draws. Groups are drawn whole, as one ad's scenes are not independent."""
    _, group_of, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    members = np.split(np.argsort(group_of), np.cumsum(sizes)[:-1])
    draws = np.random.default_rng(seed).integers(len(members), size=(resamples, len(members)))

    def difference(drawn: Sequence[int]) -> float:
        rows = np.concatenate([members[group] for group in drawn])
        ours, theirs = (measure(truth[rows], predicted[rows]) for predicted in (first, second))
        return np.nan if ours is None or theirs is None else ours - theirs

    low, high = np.nanquantile([difference(drawn) for drawn in draws], [0.025, 0.975])
    return Difference(difference(range(len(members))), float(low), float(high))


def spearman(truth: ArrayLike, predicted: ArrayLike) -> float | None:
    """Spearman's rank correlation, or None where a side has no order or holds a NaN."""
    from scipy.stats import spearmanr

    if any(len(np.unique(side)) < 2 for side in (truth, predicted)):
        return None
    correlation = float(spearmanr(truth, predicted).statistic)
    return None if np.isnan(correlation) else correlation
