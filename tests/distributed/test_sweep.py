import csv

import pytest

import adsray
from adsray.model.model import Model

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
    assert len({row["structure.decoding.retrieval_weight"] for row in rows}) > 1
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
