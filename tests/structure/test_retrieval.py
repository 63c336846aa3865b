import pytest
import torch

from adsray.labels import LabelledScene, Tag
from adsray.structure.config import DecodingConfig
from adsray.structure.retrieval import Index
from tests.structure.ads import made_up_ad, train

CARTOON = ["story", "cartoon", "片尾"]


def test_retrieved_tags_are_the_similarity_weighted_mean_of_the_nearest():
    index = Index(torch.tensor([[0.6, 0.8], [1.0, 0.0], [0.0, 1.0]]), torch.eye(3).bool())
    decoding = DecodingConfig(neighbours=2, similarity_exponent=1, retrieval_weight=0.5)
    mixed = index.mix(
        torch.tensor([[1.0, 0.0]]), torch.tensor([[0.0, 0.0, 1.0]]), torch.ones(3).bool(), decoding
    )
    assert mixed[0].tolist() == pytest.approx([0.5 * 0.6 / 1.6, 0.5 * 1 / 1.6, 0.5])


@pytest.mark.parametrize("weight", [0, 0.2, 1])
def test_a_new_tag_wins_without_retraining(default, weight):
    taught = default.with_scenes([made_up_ad(seed, CARTOON) for seed in (30, 31)], [Tag("cartoon")])
    decoding = taught.config.decoding.model_copy(update={"retrieval_weight": weight})
    scenes = taught.decide(taught.examine(made_up_ad(32, CARTOON)[0]), decoding)
    assert [scene.tags[0].name for scene in scenes] == CARTOON
    assert taught.network is default.network
    assert len(default.tags) == 3


def test_so_does_a_tag_that_was_listed_but_had_no_example():
    model = train(ads=[made_up_ad(seed, ["story", "片尾"]) for seed in range(4)], steps=40)
    taught = model.with_scenes([made_up_ad(30, ["product"])], [Tag("product")])
    assert taught.scenes(made_up_ad(32, ["product"])[0])[0].tags[0].name == "product"


def test_a_scene_added_again_takes_its_newer_labels(default):
    ad, scenes = made_up_ad(0)
    renamed = [LabelledScene(span, (*tags, "summer")) for span, tags in scenes]
    taught = default.with_scenes([(ad, renamed)], [Tag("summer")])
    assert len(taught.index.labels) == len(default.index.labels)
    assert taught.index.labels[:, -1].sum() == len(scenes)


def test_scenes_too_short_or_too_long_to_be_proposed_are_indexed_too(default):
    ad, [(whole, _)] = made_up_ad(33, ["story"], [300])
    scenes = [
        LabelledScene(whole._replace(end_s=0.1), ("product",)),
        LabelledScene(whole._replace(start_s=0.1), ("story",)),
    ]
    labels = default.with_scenes([(ad, scenes)], []).index.labels
    assert labels[len(default.index.labels) :].tolist() == [[False, True, False], [True, False, False]]
