import pytest

from adsray.core.errors import AdsrayError
from adsray.structure.config import StructureConfig
from adsray.training.sweep.state import SweepFolder
from adsray.training.sweep.trial import Trial


def test_a_sweep_goes_on_although_settings_were_added_since_unless_they_are_changed(tmp_path):
    folder, older = SweepFolder(tmp_path), StructureConfig().model_dump()
    del older["fusion"]["dropout"], older["cues"]
    folder.start({"settings": {"structure": older}})
    folder.record(Trial(part="structure", number=0, settings={}, status="complete"), None)
    with pytest.raises(AdsrayError, match="other settings"):
        folder.start({"settings": {"structure": StructureConfig(fusion={"dropout": 0.1})}})
    folder.start({"settings": {"structure": StructureConfig()}, "test ads": None})
