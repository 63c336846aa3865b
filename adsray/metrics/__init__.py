"""How good predictions are."""

from adsray.metrics.bootstrap import paired_bootstrap
from adsray.metrics.correlation import spearman
from adsray.metrics.interest import InterestScores, evaluate_interest, score_interest
from adsray.metrics.ranking import mean_average_precision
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
