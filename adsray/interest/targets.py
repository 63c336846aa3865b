"""Ratings on any scale, as targets to learn. Only their order counts, so no outlier can dominate."""

import numpy as np

from adsray.core.arrays import Floats, Ints


def is_yes_or_no(ratings: Floats) -> bool:
    return len(np.unique(ratings)) == 2


def probabilities(ratings: Floats) -> Floats:
    """1 for yes and 0 for no. Numbers become their rank among all, from 0 to 1."""
    return (ratings == ratings.max()).astype(float) if is_yes_or_no(ratings) else _ranks(ratings)


def normal_scores(ratings: Floats) -> Floats:
    """The same order on a bell curve with mean 0 and variance 1."""
    from scipy.special import ndtri  # Slow to import, and only training needs it.

    scores = ndtri(_ranks(ratings))
    return (scores - scores.mean()) / scores.std()


def balanced(ratings: Floats, seed: int) -> Ints:
    """Every rating's index, and those of the rarer of two answers again until both are as common."""
    if not is_yes_or_no(ratings):
        return np.arange(len(ratings))
    rare, common = sorted((np.flatnonzero(ratings == answer) for answer in np.unique(ratings)), key=len)
    return np.concatenate([common, np.resize(np.random.default_rng(seed).permutation(rare), len(common))])


def _ranks(ratings: Floats) -> Floats:
    from scipy.stats import rankdata

    return (rankdata(ratings) - 0.5) / len(ratings)
