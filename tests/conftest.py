from contextlib import closing
from pathlib import Path

import pytest

import adsray
from adsray.demo.ads import render_ad
from adsray.features.pipeline import Pipeline
from adsray.features.recipe import FeaturesConfig, Recipe
from tests.made_up import MadeUpProject

ROOT = Path(__file__).parents[1]


@pytest.fixture(autouse=True)
def default_store(tmp_path_factory, monkeypatch):
    """Each test's own, and never the developer's."""
    folder = tmp_path_factory.mktemp("default-store")
    monkeypatch.setenv("ADSRAY_STORE", str(folder))
    return folder


@pytest.fixture(scope="session")
def recipe():
    return Recipe.pin(FeaturesConfig())


@pytest.fixture(scope="session")
def pipeline(recipe):
    """The real, pretrained encoders."""
    with closing(Pipeline(recipe, threads=2)) as loaded:
        yield loaded


@pytest.fixture(scope="session")
def rendered_ad(tmp_path_factory):
    path = tmp_path_factory.mktemp("ad") / "spot.mp4"
    return path, render_ad(path, seed=0)


@pytest.fixture
def project(tmp_path):
    return MadeUpProject(tmp_path)


@pytest.fixture(scope="session")
def trained_project(tmp_path_factory):
    """Not to be changed by a test."""
    made = MadeUpProject(tmp_path_factory.mktemp("trained"))
    adsray.train(**made.options, out=made.folder / "model")
    return made
