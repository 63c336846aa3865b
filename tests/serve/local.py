"""The endpoint in one process: the real app, decoders and encoders, with no Ray between them."""

from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial

import numpy as np

from adsray.analysis.analyzer import analyze_ad
from adsray.distributed.serve import Settings
from adsray.distributed.serve.replicas import Metrics
from adsray.features.extractors.colour import colour_histogram
from adsray.features.pipeline import Pipeline
from adsray.features.recipe import EncoderConfig, FeaturesConfig, Recipe
from adsray.model.model import Model
from adsray.serving.app import create_app
from adsray.serving.decoding import DecoderPool
from adsray.serving.inference import Predictor
from tests.features.tiny import DEAF, tiny_picture_model
from tests.made_up import WIDTH


def tiny_model(trained_project, folder, seed=0):
    """The made-up project's model, behind a small encoder that can read videos."""
    encoder = EncoderConfig(kind="picture", source=tiny_picture_model(folder, seed, WIDTH))
    recipe = Recipe.pin(FeaturesConfig(speech=DEAF, encoders={"picture": encoder}))
    model = Model.load(trained_project.folder / "model")
    reader, bins = model.structure.reader, len(colour_histogram(np.zeros((8, 8, 3), np.uint8)))
    # The made-up ads have fewer colours than a video.
    lenses = reader.lenses._replace(colour_mean=np.zeros(bins, "f"), palette=np.eye(bins, dtype="f"))
    return replace(
        model, recipe=recipe, structure=replace(model.structure, reader=replace(reader, lenses=lenses))
    )


class LocalBackend(Metrics):
    def __init__(self, model, decode):
        super().__init__()
        self.predictor = Predictor(model, decode, threads=2)
        self.answer = self.predictor.answer
        self.close = self.predictor.close

    def keep(self, content):
        return partial(bytes, content)

    async def identity(self):
        return self.predictor.identity

    async def is_ready(self):
        return True


@contextmanager
def local_app(model, key=None, **settings):
    with (
        closing(DecoderPool(threads=1)) as decoding,
        closing(LocalBackend(model, decoding.decode)) as backend,
    ):
        yield create_app(backend, Settings(**settings), key)


def result_in_python(model, video):
    """What the endpoint should give, by the path that `adsray analyze` takes."""
    with closing(Pipeline(model.recipe, threads=1)) as pipeline:
        return analyze_ad(video.name, pipeline.features(video), model).model_dump(mode="json")


def verdict(response):
    return response.status_code, response.json()["error"]["code"]
