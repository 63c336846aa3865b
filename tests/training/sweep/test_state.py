import json
import shutil
from contextlib import ExitStack

import pytest

from adsray.core.errors import AdsrayError
from adsray.core.outputs import Outputs
from adsray.structure.config import StructureConfig
from adsray.training.sweep.state import FORMAT, SweepFolder
from adsray.training.sweep.trial import Trial
from tests.conftest import ROOT

TRIAL = Trial(part="structure", number=0, settings={}, status="complete")


def trials_kept(out, conditions, overwrite=False):
    folder = SweepFolder(out, Outputs("sweep", overwrite))
    with folder.running(conditions):
        kept = len(folder.trials())
        folder.record(TRIAL, b"{}")
    return kept


def test_a_sweep_goes_on_although_settings_were_added_since_unless_they_are_changed(tmp_path):
    older = StructureConfig().model_dump()
    del older["fusion"]["dropout"], older["cues"]
    trials_kept(tmp_path, {"settings": {"structure": older}})
    with pytest.raises(AdsrayError, match="other settings"):
        trials_kept(tmp_path, {"settings": {"structure": StructureConfig(fusion={"dropout": 0.1})}})
    assert trials_kept(tmp_path, {"settings": {"structure": StructureConfig()}, "test ads": None})


def test_overwrite_drops_only_trials_that_cannot_be_compared(tmp_path):
    trials_kept(tmp_path, {"labels": "a"})
    (tmp_path / "trials" / "notes-1.json").write_text("mine")
    assert trials_kept(tmp_path, {"labels": "a"}, overwrite=True) == 1
    assert trials_kept(tmp_path, {"labels": "b"}, overwrite=True) == 0
    assert (tmp_path / "trials" / "notes-1.json").exists()


@pytest.mark.parametrize("labels", ["a", "b"])
def test_a_second_sweep_does_not_start_beside_one_on_this_machine(tmp_path, labels):
    with SweepFolder(tmp_path).running({"labels": "a"}), pytest.raises(AdsrayError, match="is running"):
        trials_kept(tmp_path, {"labels": labels}, overwrite=True)
    assert trials_kept(tmp_path, {"labels": labels}) == 0


def test_a_sweep_on_another_machine_is_taken_over_only_by_its_like_and_then_writes_nothing(tmp_path):
    first = SweepFolder(out := f"memory://{tmp_path}")
    with ExitStack() as running:
        with pytest.MonkeyPatch.context() as elsewhere:
            elsewhere.setattr("socket.gethostname", lambda: "another machine")
            running.enter_context(first.running({"labels": "a"}))
        with pytest.raises(AdsrayError, match="other labels"):
            trials_kept(out, {"labels": "b"})
        trials_kept(out, {"labels": "a"})
        with pytest.raises(AdsrayError, match="has taken over"):
            first.record(TRIAL.model_copy(update={"number": 1}), None)
    assert len(first.trials()) == 1


def test_the_files_of_an_older_sweep_are_its_own_until_they_are_changed(tmp_path):
    out = shutil.copytree(ROOT / "tests/distributed/version_1/sweep", tmp_path / "sweep")
    (out / "winner.yaml").write_text("{}")
    assert trials_kept(out, FORMAT.read(out)["conditions"]) == 2
    SweepFolder(shutil.copytree(out, tmp_path / "copy")).check()
    (out / "winner.yaml").write_text(json.dumps({"engine.workers": 2}))
    with pytest.raises(AdsrayError, match=r"winner\.yaml .* changed since"):
        SweepFolder(out).check()
