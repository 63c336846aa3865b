import csv
import json

import pytest

import adsray
from adsray.model.model import Model
from adsray.training.config import load_config

pytestmark = pytest.mark.usefixtures("embedded_ray")


def test_a_sweep_picks_its_best_goes_on_and_refuses_other_data(project):
    out = project.folder / "sweep"
    options = project.options | {"interest": None, "folds": project.folder / "folds.csv", "out": out}
    adsray.sweep(**options, trials=2)
    finished = {path: path.stat().st_mtime_ns for path in (out / "trials").iterdir()}

    best = adsray.sweep(**options, trials=4)["structure"]
    assert finished == {path: path.stat().st_mtime_ns for path in finished}
    rows = list(csv.DictReader((out / "trials.csv").read_text("utf-8-sig").splitlines()))
    assert [row["trial"] for row in rows] == ["0", "1", "2", "3"]
    for part in ("fusion", "bmn", "decoding.retrieval_weight"):
        columns = [column for column in rows[0] if column.startswith(f"structure.{part}")]
        assert len({tuple(row[column] for column in columns) for row in rows}) > 1
    assert (
        float(rows[0]["structure.decoding.retrieval_weight"])
        == project.config.structure.decoding.retrieval_weight
    )
    assert best["selection_score"] == pytest.approx(max(float(row["map"]) for row in rows if row["map"]))
    assert adsray.evaluate(options["labels"], out / "predictions.jsonl").map == best["selection_score"]
    assert Model.load(out).structure.config == project.config.changed(best["settings"]).structure

    project.labels["ad0.mp4"]["annotations"][0]["labels"] = ["card"]
    project.save_labels()
    with pytest.raises(adsray.AdsrayError, match="holds a sweep with other labels"):
        adsray.sweep(**options, trials=5)


def test_the_test_ads_are_scored_by_a_model_that_never_saw_them(project):
    out, tested = project.folder / "sweep", ["ad1.mp4", "ad2.mp4"]
    for video in tested:  # A tag of their own, which no model can get right without seeing them.
        project.labels[video]["annotations"][0]["labels"] = ["secret"]
    project.save_labels()
    options = project.options | {"folds": project.folder / "folds.csv", "out": out, "trials": 1}
    summary = adsray.sweep(**options, test=project.write("test.csv", "\n".join(["video", *tested])))

    assert summary["trained_on_ads"] == {"structure": 7, "interest": 7}
    assert (summary["structure"]["test"]["ads"], summary["interest"]["test"]["ads"]) == (2, 2)
    assert "secret" not in summary["structure"]["scores"]["ap_by_tag"]
    assert Model.load(out).structure.index.labels.sum(dim=0).tolist().count(0) == 1
    assert (
        f"{summary['structure']['test_score']:.3f}</strong> test score" in (out / "report.html").read_text()
    )
    splits = csv.DictReader((out / "splits.csv").read_text("utf-8-sig").splitlines())
    assert [row["video"] for row in splits if row["fold"] == "test"] == tested
    assert load_config(out / "winner.yaml") == project.config

    results = [each for each in adsray.analyze(store=options["store"], model=out) if each.video in tested]
    lines = project.write("tested.jsonl", "\n".join(each.model_dump_json() for each in results))
    truth = project.write("tested.json", json.dumps({video: project.labels[video] for video in tested}))
    assert adsray.evaluate(truth, lines).map == pytest.approx(summary["structure"]["test_score"])

    with pytest.raises(adsray.AdsrayError, match="holds a sweep with other test ads"):
        adsray.sweep(**options)
