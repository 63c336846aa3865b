"""Runs a model on an ad's features."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import torch

from adsray.analysis.describe import describe
from adsray.core.errors import VideoError
from adsray.core.results import Analysis, Failure, Result, Scene
from adsray.features.ad import AdFeatures
from adsray.features.store import Entry, Store
from adsray.model.model import Model


def analyze_ad(video: str, ad: AdFeatures, model: Model) -> Analysis:
    whole_ad = Scene(start_s=0, end_s=ad.timeline.duration_s, confidence=0, tags=[])
    with _one_thread():
        scenes = model.structure.scenes(ad) if model.structure else [whole_ad]
        if model.own_tags:
            scenes = [model.own_tags.added_to(scene, ad.picture) for scene in scenes]
        return describe(video, ad, scenes, model.interest)


def analyze_entry(entry: Entry, store: Store, model: Model, description: str = "") -> Result:
    try:
        ad = replace(store.features(entry, model.recipe), description=description)
        analysis = analyze_ad(entry.name, ad, model)
    except VideoError as error:
        return Failure.of(entry.name, error)
    return analysis.model_copy(update={"source": entry.address, "content": entry.content})


@contextmanager
def _one_thread() -> Iterator[None]:
    """Threads change the order of sums, and so the last digit that two interfaces would give."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
