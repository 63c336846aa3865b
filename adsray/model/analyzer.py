"""Results for videos: from their files, or from a store."""

import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from adsray.core.errors import VideoError
from adsray.core.progress import progress_bar
from adsray.core.results import Analysis, Failure
from adsray.core.storage import Address
from adsray.features.ad import AdFeatures
from adsray.features.extraction import extract_here, extract_missing
from adsray.features.filling import fetch
from adsray.features.runtime import usable_threads
from adsray.features.stages import Extractor
from adsray.features.store import Store
from adsray.labels.descriptions import descriptions_by_address
from adsray.media.inputs import Source
from adsray.model.model import Model


def result_for(
    video: str, model: Model, features: Callable[[], AdFeatures], description: str, source: str | None = None
) -> Analysis | Failure:
    try:
        analysis = model.analyze(video, replace(features(), description=description))
        return analysis.model_copy(update={"source": source})
    except VideoError as error:
        return Failure.of(video, error)


class Analyzer:
    """A model with its encoders loaded. It takes one video at a time."""

    def __init__(self, model: Model, threads: int) -> None:
        model.recipe.check_it_can_read_videos()
        self.model = model
        self.extractor = Extractor(model.recipe, threads)

    def analyze_file(self, path: Path, name: str, description: str = "") -> Analysis | Failure:
        return result_for(name, self.model, lambda: self.extractor.features(path), description)

    def analyze_source(self, source: Source, description: str = "") -> Analysis | Failure:
        def features() -> AdFeatures:
            with tempfile.TemporaryDirectory(prefix="adsray-") as scratch:
                return self.extractor.features(fetch(source.address, source.size, Path(scratch)))

        return result_for(source.name, self.model, features, description, source.address)

    def close(self) -> None:
        self.extractor.close()


def analyze_sources(
    sources: Sequence[Source], model: Model, descriptions: Mapping[str, str]
) -> Iterator[Analysis | Failure]:
    described = descriptions_by_address(descriptions, {source.address: source.name for source in sources})
    with closing(Analyzer(model, usable_threads())) as analyzer:
        for source in progress_bar("Analyzing", sources):
            yield analyzer.analyze_source(source, described.get(source.address, ""))


def analyze_store(
    address: Address, sources: Sequence[Source], model: Model, descriptions: Mapping[str, str]
) -> Iterator[Analysis | Failure]:
    """The sources, once the store has their features. Without any, all that it has."""
    if sources:
        model.recipe.check_it_can_read_videos()
    store = Store(address, create=bool(sources))
    entries = (
        extract_missing(sources, store, model.recipe, extract_here).entries if sources else store.videos()
    )
    described = descriptions_by_address(descriptions, {entry.address: entry.name for entry in entries})
    for entry in progress_bar("Analyzing", entries):
        features = partial(store.features, entry, model.recipe)
        yield result_for(entry.name, model, features, described.get(entry.address, ""), entry.address)
