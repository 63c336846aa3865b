import json
import subprocess
import sys

import pytest

from adsray.cli import main
from adsray.features.store import Entry


def run(capsys, *arguments):
    status = main([str(argument) for argument in arguments])
    return status, *capsys.readouterr()


@pytest.mark.parametrize("layout", ["jsonl", "json", "challenge"])
def test_what_analyze_writes_evaluate_scores(trained_project, tmp_path, capsys, layout):
    folder, out = trained_project.folder, tmp_path / "out"
    analyze = ["analyze", "--store", folder / "store", "--model", folder / "model", "--format", layout]
    assert run(capsys, *analyze, "--out", out)[:2] == (0, "")
    assert run(capsys, *analyze)[1] == out.read_text()
    status, printed, _ = run(capsys, "evaluate", folder / "labels.json", out, "--json")
    assert (status, json.loads(printed)["boundary_f1"]) == (0, 1)


def test_a_mediaeval_run_and_ratings_are_scored(trained_project, tmp_path, capsys):
    folder = trained_project.folder
    analyze = ["analyze", "--store", folder / "store", "--model", folder]
    lines = [line.split(",") for line in run(capsys, *analyze, "--format", "mediaeval")[1].splitlines()]
    first_scene_s = trained_project.labels["ad0.mp4"]["annotations"][0]["segment"][1]
    assert lines[0][:3] == ["ad0", f"0-{round(first_scene_s * 8) - 1}.mp4", "1"]
    run(capsys, *analyze, "--out", tmp_path / "out.jsonl")
    scores = json.loads(run(capsys, "evaluate", folder / "interest.csv", tmp_path / "out.jsonl", "--json")[1])
    assert scores["spearman"] > 0.9


def test_a_failed_video_is_a_line_and_status_1(project, trained_project, capsys):
    project.store.record([Entry("/ads/song.mp4", "song.mp4", 1, "", None, "no_video_track", "only sound")])
    status, printed, _ = run(
        capsys, "analyze", "--store", project.store.address, "--model", trained_project.folder
    )
    *good, bad = map(json.loads, printed.splitlines())
    assert (status, len(good)) == (1, 9)
    assert bad == {
        "video": "song.mp4",
        "error": {"code": "no_video_track", "message": "song.mp4: only sound"},
    }


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("train --store s --out o", 2, "nothing to learn from"),
        ("analyze --model m", 2, "nothing to analyze"),
        ("extract . --store s --config fast", 2, "neither a file nor a preset"),
        ("serve --model m --host 0.0.0.0", 2, "set ADSRAY_API_KEY"),
        ("analyze --store s --model m", 1, "m is not a model folder"),
        ("evaluate truth.json predictions.json", 1, "truth.json: no such file"),
    ],
)
def test_errors_go_to_standard_error(tmp_path, monkeypatch, capsys, arguments, status, message):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("ADSRAY_API_KEY", raising=False)
    found, printed, complaint = run(capsys, *arguments.split())
    assert (found, printed) == (status, "")
    assert message in complaint
    assert not list(tmp_path.iterdir())


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "adsray", *map(str, arguments)]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {line.rpartition("|")[2].strip() for line in log.splitlines()}


def test_help_loads_nothing_heavy():
    assert not imported_by("--help") & {"torch", "ray", "numpy"}


def test_analyze_loads_neither_ray_nor_deepspeed(trained_project):
    modules = imported_by(
        "analyze", "--store", trained_project.store.address, "--model", trained_project.folder
    )
    assert modules & {"torch", "ray", "deepspeed"} == {"torch"}


def test_a_few_local_files_need_no_ray(rendered_ad, tmp_path):
    for command in (["extract", "--store", str(tmp_path)], ["analyze"]):
        assert "ray" not in imported_by(*command, str(rendered_ad[0]))
