"""MediaEval's measures, as trec_eval computes them."""

from collections.abc import Mapping, Set

import numpy as np


def mean_average_precision(
    relevant: Mapping[str, Set[str]], run: Mapping[str, Mapping[str, float]], *, cutoff: int | None = None
) -> float:
    """The mean over the queries of `relevant`. `run` gives each query's items their confidence."""
    return float(
        np.mean([average_precision(items, run.get(query, {}), cutoff) for query, items in relevant.items()])
    )


def average_precision(relevant: Set[str], confidences: Mapping[str, float], cutoff: int | None) -> float:
    """Divides by all the relevant items, even if the cutoff leaves no room for them."""
    # trec_eval keeps scores in single precision, and among equals puts the last name first.
    with np.errstate(over="ignore"):
        ranked = sorted(confidences, key=lambda name: (np.float32(confidences[name]), name), reverse=True)
    ranks = [rank for rank, name in enumerate(ranked[:cutoff], 1) if name in relevant]
    return sum(found / rank for found, rank in enumerate(ranks, 1)) / max(len(relevant), 1)
