import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from label_studio_sdk.converter import Converter
from label_studio_sdk.label_interface import LabelInterface

import adsray
from adsray.core.errors import UsageError
from adsray.export.formats import write_results
from adsray.export.label_studio import ROOT_VARIABLE, to_project
from adsray.labels import read_scenes
from adsray.training.dataset import Dataset, Labels
from tests.export.made_results import AWKWARD, FAILURE, RATES, STILL, result, results_in_frames, saying


def tasks_of(*analyses):
    return json.loads(to_project(analyses)[0])


def submitted(analyses, folder):
    """The export, once someone has accepted each prediction as it is."""
    tasks = [
        task | {"id": number, "annotations": [{"id": number, "result": task["predictions"][0]["result"]}]}
        for number, task in enumerate(tasks_of(*analyses), 1)
    ]
    (folder / "export.json").write_text(json.dumps(tasks))
    return folder / "export.json"


def test_the_sdk_validates_the_tasks_against_the_config(tmp_path):
    write_results([result(), saying(AWKWARD), STILL, FAILURE], "label-studio", tmp_path / "project")
    config = LabelInterface((tmp_path / "project" / "config.xml").read_text(encoding="utf-8"))
    config.validate()
    tasks = json.loads((tmp_path / "project" / "tasks.json").read_bytes())
    assert len(tasks) == 2
    for task in tasks:
        assert config.validate_task({"data": task["data"]})  # Given predictions too, this method crashes.
        assert config.validate_prediction(task["predictions"][0], return_errors=True) == []


@settings(derandomize=True, deadline=None)
@given(results_in_frames())
def test_scenes_that_meet_on_frames_come_back_exactly(tmp_path_factory, drawn):
    analysis, _ = drawn
    back = read_scenes(submitted([analysis], tmp_path_factory.getbasetemp()))
    assert back == {"spot.mp4": [(scene.span, tuple(scene.present_tags)) for scene in analysis.scenes]}


@settings(derandomize=True, deadline=None)
@given(st.sampled_from([*RATES, 12.5, 29.9]), st.sets(st.integers(1, 18_000), min_size=1, max_size=9))
def test_any_others_come_back_within_a_frame(tmp_path_factory, fps, tenths):
    analysis = result(ends_s=[tenth / 10 for tenth in sorted(tenths)], tags=[{"a": 1}] * len(tenths), fps=fps)
    back = read_scenes(submitted([analysis], tmp_path_factory.getbasetemp()))["spot.mp4"]
    for scene, (span, _) in zip(analysis.scenes, back, strict=True):
        assert span == pytest.approx(scene.span, abs=0.5 / fps + 0.001)


def test_json_min_says_the_same(tmp_path):
    analyses = [result(), result("b.mp4", tags=[{}, {"a": 1, "b": 1}])]
    export = submitted(analyses, tmp_path)
    Converter(to_project(analyses)[1], None).convert_to_json_min(str(export), str(tmp_path), is_dir=False)
    assert read_scenes(tmp_path / "result.json") == read_scenes(export)


def test_the_export_serves_as_labels_and_as_truth(project, tmp_path):
    true = project.dataset().tiled
    analyses = [
        result(
            video, [span.end_s for span, _ in scenes], [dict.fromkeys(tags, 1) for _, tags in scenes], fps=8
        )
        for video, scenes in true.items()
    ]
    export = submitted(analyses, tmp_path)
    labels, store = Labels.read(export), project.store
    assert Dataset.load(labels, store, store.videos(), project.recipe, skip_missing=False).tiled == true
    write_results(analyses, out=tmp_path / "results.jsonl")
    scores = adsray.evaluate(export, tmp_path / "results.jsonl")
    assert (scores.map, scores.boundary_f1) == (1, 1)


def test_the_least_certain_come_first():
    scores = {"surely.mp4": 0.95, "surely_not.mp4": 0.01, "unsure.mp4": 0.45}
    tasks = tasks_of(*(result(video, [5], [{"story": score}]) for video, score in scores.items()))
    assert [task["data"]["video_name"] for task in tasks] == ["unsure.mp4", "surely.mp4", "surely_not.mp4"]


def test_the_addresses_are_those_that_label_studio_serves(monkeypatch):
    def address(source):
        return tasks_of(result(source=source))[0]["data"]["video"]

    monkeypatch.delenv(ROOT_VARIABLE, raising=False)
    assert address("s3://ads/a b.mp4") == "s3://ads/a b.mp4"
    assert address("/srv/ads/a&b +.mp4") == "/data/local-files/?d=srv/ads/a%26b%20%2B.mp4"
    monkeypatch.setenv(ROOT_VARIABLE, "/srv")
    assert address("/srv/ads/a.mp4") == "/data/local-files/?d=ads/a.mp4"
    with pytest.raises(UsageError, match="outside"):
        address("/home/a.mp4")


def test_the_config_goes_beside_a_named_file_or_to_standard_error(tmp_path, capsys):
    write_results([result()], "label-studio", tmp_path / "round1.json")
    write_results([result()], "label-studio")
    assert (tmp_path / "round1.xml").read_text() in capsys.readouterr().err
