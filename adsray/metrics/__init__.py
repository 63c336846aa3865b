"""How good predictions are."""

from adsray.metrics.interest import InterestScores, evaluate_interest, mean_average_precision, score_interest
from adsray.metrics.statistics import paired_bootstrap, spearman
from adsray.metrics.structure import StructureScores, evaluate_structure, score_structure

__all__ = [
    "InterestScores",
    "StructureScores",
    "evaluate_interest",
    "evaluate_structure",
    "mean_average_precision",
    "paired_bootstrap",
    "score_interest",
    "score_structure",
    "spearman",
]
