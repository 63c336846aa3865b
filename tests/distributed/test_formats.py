"""A store, a sweep and a model in format version 1 open whole, and mean what they meant."""

import json
import shutil
from pathlib import Path

import pytest

import adsray
from adsray.core.results import Analysis

WRITTEN = Path(__file__).with_name("version_1")


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(WRITTEN, tmp_path / "version_1")


def numbers(result):
    parts = [result, *result.scenes, *result.shots]
    tags = [tag.score for scene in result.scenes for tag in sorted(scene.tags, key=lambda tag: tag.name)]
    return [*tags, *(part.interestingness for part in parts), *(scene.confidence for scene in result.scenes)]


def test_the_model_says_of_the_store_what_it_said(folder):
    said = list(map(Analysis.model_validate_json, (folder / "results.jsonl").read_text().splitlines()))
    for now, then in zip(adsray.analyze(store=folder / "store", model=folder / "sweep"), said, strict=True):
        assert [scene.span for scene in now.scenes] == [scene.span for scene in then.scenes]
        assert numbers(now) == pytest.approx(numbers(then), abs=0.01)


@pytest.mark.usefixtures("embedded_ray")
def test_the_sweep_goes_on_from_its_trials(folder):
    files = {"labels": "labels.json", "interest": "interest.csv", "folds": "folds.csv", "store": "store"}
    options = {
        name: folder / file
        for name, file in (files | {"config": "config.yaml", "space": "space.yaml"}).items()
    }
    summary = adsray.sweep(**options, trials=1, out=folder / "sweep")
    trial = "sweep/trials/structure-0000.json"
    assert (folder / trial).read_bytes() == (WRITTEN / trial).read_bytes()
    assert summary["structure"]["fold_scores"] == json.loads((WRITTEN / trial).read_bytes())["fold_scores"]
