"""How good predictions are."""

from adsray.metrics.correlation import spearman
from adsray.metrics.structure import StructureScores, score_structure

__all__ = ["StructureScores", "score_structure", "spearman"]
