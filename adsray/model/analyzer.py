"""Results for the videos in a store."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from adsray.core.errors import VideoError
from adsray.core.results import Analysis, Failure, Result
from adsray.features.ad import AdFeatures
from adsray.features.stages import Extractor
from adsray.features.store import Entry, Store

if TYPE_CHECKING:
    from adsray.model.model import Model


def result_for(video: str, model: Model, features: Callable[[], AdFeatures], description: str) -> Result:
    try:
        return model.analyze(video, replace(features(), description=description))
    except VideoError as error:
        return Failure.of(video, error)


def analyze_entry(entry: Entry, store: Store, model: Model, description: str = "") -> Result:
    result = result_for(entry.name, model, partial(store.features, entry, model.recipe), description)
    if isinstance(result, Failure):
        return result
    return result.model_copy(update={"source": entry.address, "content": entry.content})


class Analyzer:
    """A model with its encoders loaded. It takes one video at a time."""

    def __init__(self, model: Model, threads: int) -> None:
        model.recipe.check_it_can_read_videos()
        self.model = model
        self.extractor = Extractor(model.recipe, threads)

    def analyze_file(self, path: Path, name: str, description: str = "") -> Analysis | Failure:
        return result_for(name, self.model, lambda: self.extractor.features(path), description)

    def close(self) -> None:
        self.extractor.close()
