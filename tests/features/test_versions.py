"""What a key covers, and which stored versions stand in for those that a store lacks."""

import json

import pytest

from adsray.core.errors import AdsrayError
from adsray.features.recipe import FeaturesConfig, Recipe
from adsray.model.folder import recipe_of
from adsray.model.model import Model
from tests.conftest import ROOT

FIRST_RELEASE = {
    "timeline": "timeline-1",
    "captions": "captions-1",
    "colour": "colour-1",
    "picture": "picture-d2a3b1466d720697",
    "sound": "sound-1d632a856e20bcf3",
    "text": "text-4551418a87c5dc0c",
}


def changed_by(recipe, **settings):
    keys = Recipe.pin(FeaturesConfig(**settings)).keys
    return {name for name, key in recipe.keys.items() if keys[name] != key}


def test_a_key_covers_the_settings_that_its_feature_depends_on(recipe, tmp_path):
    (tmp_path / "thai.onnx").write_text("weights")
    assert changed_by(recipe, reader="decord") == {"captions", "colour", "picture", "text"}
    assert changed_by(recipe, picture_every_s=0.5) == {"picture"}
    assert changed_by(recipe, recognisers=[str(tmp_path / "thai.onnx")]) == {"captions", "text"}


@pytest.mark.parametrize("reader", ["pyav", "decord"])
def test_the_first_releases_features_stand_in_for_the_built_in_models(reader):
    recipe = Model.load().recipe.required.model_copy(update={"reader": reader})
    assert recipe.keys_among(set(FIRST_RELEASE.values()).__contains__) == FIRST_RELEASE


def test_denser_pictures_stand_in_for_sparser_ones_and_not_the_other_way(recipe):
    dense = recipe.model_copy(update={"picture_every_s": 0.5})
    assert recipe.is_met_by(set(dense.required.keys.values()))
    assert not dense.is_met_by(set(recipe.required.keys.values()))


def test_a_model_of_the_first_release_reads_a_store_that_the_default_config_fills(recipe):
    encoders = [each.model_dump() for each in recipe.encoders]
    encoders = [{"key": each.pop("fingerprint"), **each} for each in encoders]
    older = recipe_of({"format_version": 1, "recipe": {"reader": "pyav", "encoders": encoders}})
    assert older.keys != recipe.keys
    assert older.keys_among(set(recipe.keys.values()).__contains__) == recipe.keys


def test_vectors_of_captions_come_with_the_captions_that_they_were_made_from(recipe):
    stored = {*FIRST_RELEASE.values(), *recipe.keys.values()} - {recipe.keys["text"]}
    older = {name: FIRST_RELEASE[name] for name in ("captions", "text")}
    assert recipe.keys_among(stored.__contains__) == recipe.keys | older


def test_a_model_records_every_key_and_refuses_features_from_the_future(tmp_path):
    model = Model.load(ROOT / "tests/distributed/version_1/sweep")
    assert model.recipe.picture_every_s == 0.5
    model.save(tmp_path)
    saved = json.loads((tmp_path / "model.json").read_bytes())
    assert saved["features"].keys() == {"timeline", "captions", "colour", "picture"}
    saved["features"]["colour"] = "colour-99"
    (tmp_path / "model.json").write_text(json.dumps(saved))
    with pytest.raises(AdsrayError, match="colour-99, which is newer"):
        Model.load(tmp_path)
