"""Results for the videos in a store."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from adsray.core.errors import VideoError
from adsray.core.results import Failure, Result
from adsray.features.ad import AdFeatures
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
