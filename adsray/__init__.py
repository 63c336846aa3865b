"""Turns video ads into data: scenes, their tags, and how interesting each moment is."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from adsray.api import (
        add_scenes,
        analyze,
        analyze_lazily,
        download,
        evaluate,
        extract,
        run,
        serve,
        sweep,
        train,
    )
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


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'adsray' has no attribute {name!r}")
    return getattr(import_module("adsray.api"), name)
