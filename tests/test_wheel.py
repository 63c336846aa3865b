"""A wheel is all of adsray: it works where there is no checkout."""

import json
import os
import subprocess
import sys
from zipfile import ZipFile

import pytest
from hatchling.builders.wheel import WheelBuilder

from tests.conftest import ROOT

_USE = """
import json, adsray
from adsray.model.model import Model
from adsray.training.config import load_config

print(json.dumps([adsray.__file__, len(Model.load(None).structure.tags), bool(load_config("paper"))]))
"""


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    [wheel] = WheelBuilder(str(ROOT)).build(directory=str(folder), versions=["standard"])
    with ZipFile(wheel) as archive:
        archive.extractall(folder / "site")
    return folder / "site"


def files_in(folder):
    files = (file for file in folder.rglob("*") if file.is_file() and "__pycache__" not in file.parts)
    return {file.relative_to(folder).as_posix() for file in files}


def test_it_holds_the_package_and_the_configs_and_nothing_else(unpacked):
    configs = {f"configs/{name}" for name in files_in(ROOT / "configs")}
    assert files_in(unpacked / "adsray") == files_in(ROOT / "adsray") | configs
    assert [path.name for path in unpacked.iterdir() if path.suffix != ".dist-info"] == ["adsray"]


def test_it_finds_its_own_model_and_presets(unpacked, tmp_path):
    environment = os.environ | {"PYTHONPATH": str(unpacked)}
    printed = subprocess.check_output([sys.executable, "-c", _USE], cwd=tmp_path, env=environment)
    where, tags, has_preset = json.loads(printed)
    assert where.startswith(str(unpacked))
    assert tags > 0
    assert has_preset
