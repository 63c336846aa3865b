"""Turns video ads into data: scenes, their tags, and how interesting each moment is."""

from adsray.api.analysis import analyze, analyze_lazily, evaluate
from adsray.api.features import download, extract
from adsray.api.serving import serve
from adsray.api.training import add_scenes, run, sweep, train
from adsray.core.errors import AdsrayError
from adsray.core.results import Analysis, Failure

__all__ = [
    "AdsrayError",
    "Analysis",
    "Failure",
    "add_scenes",
    "analyze",
    "analyze_lazily",
    "download",
    "evaluate",
    "extract",
    "run",
    "serve",
    "sweep",
    "train",
]
