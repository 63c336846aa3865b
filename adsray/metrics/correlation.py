"""Agreement between two rankings."""

import numpy as np
from numpy.typing import ArrayLike


def spearman(truth: ArrayLike, predicted: ArrayLike) -> float | None:
    """Spearman's rank correlation, or None where a side has no order or holds a NaN."""
    from scipy.stats import spearmanr

    if any(len(np.unique(side)) < 2 for side in (truth, predicted)):
        return None
    correlation = float(spearmanr(truth, predicted).statistic)
    return None if np.isnan(correlation) else correlation
