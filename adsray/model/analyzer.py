"""A model with its encoders loaded: video files in, results out."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from adsray.core.errors import VideoError
from adsray.core.results import Analysis, Failure
from adsray.features.ad import AdFeatures
from adsray.features.filling import fetch
from adsray.features.stages import Extractor
from adsray.media.inputs import Source
from adsray.model.model import Model


def result_for(video: str, model: Model, features: Callable[[], AdFeatures]) -> Analysis | Failure:
    try:
        return model.analyze(video, features())
    except VideoError as error:
        return Failure.of(video, error)


class Analyzer:
    """Takes one video at a time."""

    def __init__(self, model: Model, threads: int) -> None:
        model.recipe.check_it_can_read_videos()
        self.model = model
        self.extractor = Extractor(model.recipe, threads)

    def analyze_file(self, path: Path, name: str) -> Analysis | Failure:
        return result_for(name, self.model, lambda: self.extractor.features(path))

    def analyze_source(self, source: Source) -> Analysis | Failure:
        def features() -> AdFeatures:
            with tempfile.TemporaryDirectory(prefix="adsray-") as scratch:
                return self.extractor.features(fetch(source.address, source.size, Path(scratch)))

        return result_for(source.name, self.model, features)

    def close(self) -> None:
        self.extractor.close()
