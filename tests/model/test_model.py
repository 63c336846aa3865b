import json
import shutil

import pytest

import adsray
from adsray.analysis.analyzer import analyze_ad
from adsray.core.errors import AdsrayError
from adsray.model.model import Model
from adsray.training.loop import Loop
from adsray.training.tasks import train_model


@pytest.fixture
def folder(trained_project, tmp_path):
    return shutil.copytree(trained_project.folder / "model", tmp_path / "model")


def test_a_saved_model_answers_as_the_trained_one_did(trained_project, folder):
    dataset = trained_project.dataset()
    trained = train_model(Model(dataset.recipe), dataset, trained_project.config, seed=0, fit=Loop())
    expected = [analyze_ad(name, ad, trained) for name, ad in dataset.ads.items()]
    loaded = adsray.analyze(model=folder, store=trained_project.store.address)
    assert [result.model_dump() for result in loaded] == [result.model_dump() for result in expected]
    assert {path.suffix for path in folder.iterdir()} == {".json", ".safetensors"}


def test_a_result_has_scenes_tags_scores_and_key_frames(trained_project, folder):
    result = adsray.analyze(model=folder, store=trained_project.store.address)[0]
    assert [scene.tags[0].name for scene in result.scenes] == ["story", "product", "card"]
    assert result.scenes[0].interestingness > result.interestingness > result.scenes[2].interestingness
    assert all(shot.start_s <= shot.keyframe_s < shot.end_s for shot in result.shots)


def test_a_part_without_labels_invents_nothing_and_replaces_the_old_one(project, folder):
    adsray.train(**project.options | {"interest": None}, out=folder)
    result = adsray.analyze(model=folder, store=project.store.address)[0]
    assert {part.interestingness for part in [result, *result.scenes, *result.shots]} == {None}
    assert len(list(folder.iterdir())) == 2

    adsray.train(**project.options | {"labels": None}, out=folder)
    [scene] = adsray.analyze(model=folder, store=project.store.address)[0].scenes
    assert (scene.tags, scene.confidence) == ([], 0)
    assert scene.interestingness is not None


def test_the_interest_part_can_be_borrowed_from_a_model_with_the_same_encoder(project, folder):
    options = project.options | {"interest": None, "interest_from": folder}
    card = adsray.train(**options, out=project.folder / "borrower")
    assert card["interest_from"]["model"] == str(folder)
    results = [adsray.analyze(model=m, store=project.store.address) for m in (folder, card["model"])]
    assert results[0][0].interestingness == results[1][0].interestingness

    other = {"picture": None, "s3d": {"kind": "picture_arrays", "source": "arrays"}}
    options["config"] = project.config.changed({"features.encoders": other})
    with pytest.raises(AdsrayError, match="reads the encoder 'picture'"):
        adsray.train(**options, out=project.folder / "other")


def test_added_scenes_bring_their_new_tag(project, folder):
    for labels in project.labels.values():
        labels["annotations"][2]["labels"].append("offer")
    project.save_labels()
    options = {"model": folder, "store": project.store.address}
    card = adsray.add_scenes(**options, labels=project.options["labels"], out=project.folder / "added")
    assert card["scenes_added"] == 27
    scenes = adsray.analyze(**options | {"model": card["model"]})[0].scenes
    assert [any(tag.name == "offer" and tag.score > 0.5 for tag in s.tags) for s in scenes] == [
        False,
        False,
        True,
    ]


def test_damage_is_noticed(folder):
    weights = next(folder.glob("*.safetensors"))
    weights.write_bytes(weights.read_bytes()[:-1] + b"\xff")
    with pytest.raises(AdsrayError, match=f"{weights.name} is damaged"):
        Model.load(folder)
    (folder / "model.json").write_text(json.dumps({"format_version": 1}))
    with pytest.raises(AdsrayError, match="is damaged"):
        Model.load(folder)


def test_a_model_on_imported_arrays_refuses_videos_and_serving(folder, rendered_ad):
    with pytest.raises(AdsrayError, match="cannot compute from a video"):
        adsray.analyze(rendered_ad[0], model=folder)
    with pytest.raises(AdsrayError, match="cannot compute from a video"), adsray.serve(model=folder):
        pass
