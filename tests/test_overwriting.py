"""No command loses a user's file, and each refuses before it starts to work."""

import json
import shutil

import pytest

import adsray
from adsray.cli import main
from adsray.core.errors import UsageError
from tests.conftest import ROOT

ANALYZE = "analyze --store store --model model"
DATA = "--store store --labels labels.json --config config.yaml"


@pytest.fixture
def folder(trained_project, tmp_path, monkeypatch):
    """A trained project, with a finished sweep from before outputs were recorded."""
    shutil.copytree(trained_project.folder, tmp_path, dirs_exist_ok=True)
    shutil.copytree(ROOT / "tests/distributed/version_1/sweep", tmp_path / "swept")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def refusal(folder, capsys, command):
    before = contents(folder)
    assert main(command.split()) == 2
    assert contents(folder) == before
    return capsys.readouterr().err


@pytest.mark.parametrize(
    ("command", "theirs"),
    [
        (f"{ANALYZE} --out mine.csv", "mine.csv"),
        (f"{ANALYZE} --out labels.json", "labels.json"),
        (f"{ANALYZE} --format vtt --out ads/", "ads/ad8.vtt"),
        (f"{ANALYZE} --format label-studio --out round1.json", "round1.xml"),
        ("add-scenes --model model --store store --labels labels.json --out out", "out/model.json"),
    ],
)
def test_another_file_takes_overwrite_and_then_the_command_can_be_repeated(folder, capsys, command, theirs):
    (folder / theirs).parent.mkdir(exist_ok=True)
    (folder / theirs).write_text('{"mine": 1}')
    assert f"{theirs} was not written by" in refusal(folder, capsys, command)
    assert main([*command.split(), "--overwrite"]) == main(command.split()) == 0

    if theirs != "out/model.json":
        (folder / theirs).write_bytes((folder / theirs).read_bytes() + b"corrected")
    else:
        (folder / theirs).write_text((folder / theirs).read_text().replace('"story"', '"plot"'))
    assert "changed since" in refusal(folder, capsys, command)


@pytest.mark.parametrize(
    "command",
    [
        f"{ANALYZE} --descriptions about.csv --out about.csv",
        f"{ANALYZE} --out model/model.json",
        f"{ANALYZE} --out store/store.json",
        "add-scenes --model model --store store --labels labels.json --out model",
        f"train {DATA} --interest-from model --out model",
        f"sweep {DATA} --folds splits.csv --out .",
    ],
)
def test_an_input_is_never_replaced(folder, capsys, command):
    (folder / "about.csv").write_text("video,description\nad0.mp4,A story\n")
    shutil.copy("folds.csv", "splits.csv")
    assert "is an input" in refusal(folder, capsys, f"{command} --overwrite")


def test_a_video_with_no_ending_is_an_input(rendered_ad, tmp_path):
    video = shutil.copy(rendered_ad[0], tmp_path / "spot")
    with pytest.raises(UsageError, match="is an input"):
        adsray.analyze(video, out=video, overwrite=True)


@pytest.mark.parametrize(
    ("command", "theirs"),
    [
        (f"sweep {DATA} --out out", "out/report.html"),
        (f"sweep {DATA} --out out", "out/model/weights.pt"),
        (f"sweep {DATA} --out swept", "swept/sweep.json"),
        (f"sweep {DATA} --out .", None),
        (f"sweep {DATA} --out model", None),
        (f"run ads {DATA} --out out", "out/summary.json"),
        (f"train {DATA} --out swept", None),
        (f"train {DATA} --out swept/model", None),
        (f"train {DATA} --out .", None),
        ("demo --out .", None),
        ("demo --out .", "unseen.mp4"),
    ],
)
def test_a_folder_that_holds_something_else_is_refused(folder, capsys, command, theirs):
    if theirs:
        (folder / theirs).parent.mkdir(parents=True, exist_ok=True)
        (folder / theirs).write_text("mine")
    assert "--overwrite" in refusal(folder, capsys, command)


def test_a_model_from_before_checksums_is_replaced(folder):
    shutil.copytree("swept/model", "old")
    adsray.add_scenes(model="model", store="store", labels="labels.json", out="old")


def test_a_json_file_is_json_for_any_number_of_videos(folder):
    results = adsray.analyze(store="store", model="model", out="all.json")
    assert json.loads((folder / "all.json").read_text()) == [each.model_dump(mode="json") for each in results]
    assert adsray.evaluate("interest.csv", "all.json").spearman > 0.9
