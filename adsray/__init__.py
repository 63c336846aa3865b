"""Turns video ads into data: scenes, their tags, and how interesting each moment is."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from adsray.api.analysis import analyze, analyze_lazily, evaluate
    from adsray.api.features import download, extract
    from adsray.api.search import scene_index, search
    from adsray.api.serving import serve
    from adsray.api.training import add_scenes, run, sweep, train
    from adsray.core.errors import AdsrayError
    from adsray.core.results import Analysis, Failure
else:
    # A subpackage takes its name here when it is first imported. `adsray.search` is to be the function.
    import_module("adsray.search")
    del search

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
    "scene_index",
    "search",
    "serve",
    "sweep",
    "train",
]
_HOMES = (
    "core.errors",
    "core.results",
    "api.analysis",
    "api.features",
    "api.search",
    "api.serving",
    "api.training",
)


def __getattr__(name: str) -> Any:
    """Late, so that `adsray --help` and the decoder's process import only what they use."""
    if name not in __all__:
        raise AttributeError(f"module 'adsray' has no attribute {name!r}")
    modules = (import_module(f"adsray.{home}") for home in _HOMES)
    return next(getattr(module, name) for module in modules if hasattr(module, name))
