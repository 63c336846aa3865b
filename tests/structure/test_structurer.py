import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import safetensors.torch
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from adsray.core.errors import UsageError
from adsray.labels import PredictedScene
from adsray.media.timeline import Timeline
from adsray.metrics import score_structure
from adsray.structure.config import DecodingConfig
from adsray.structure.structurer import Structurer
from adsray.training.config import CONFIGS, Config, read_yaml
from tests.structure.ads import KINDS, SMALL_PAPER, made_up_ad, train

UNSEEN = {f"ad{seed}": made_up_ad(seed) for seed in range(10, 16)}
AD = UNSEEN["ad10"][0]


def scores(model):
    predicted = {name: list(map(PredictedScene.of, model.scenes(ad))) for name, (ad, _) in UNSEEN.items()}
    return score_structure({name: scenes for name, (_, scenes) in UNSEEN.items()}, predicted)


def reloaded(model, keep=lambda name: True):
    tensors, facts = model.state()
    saved = safetensors.torch.save({name: tensor for name, tensor in tensors.items() if keep(name)})
    return Structurer.from_state(safetensors.torch.load(saved), json.loads(json.dumps(facts)))


def assert_covers(scenes, duration_s):
    assert [*(scene.start_s for scene in scenes), duration_s] == [0, *(scene.end_s for scene in scenes)]


def test_default_finds_the_scenes_of_unseen_ads_to_the_frame(default):
    for ad, scenes in UNSEEN.values():
        assert [(scene.span, (scene.tags[0].name,)) for scene in default.scenes(ad)] == scenes


def test_paper_learns_too(paper):
    assert scores(paper).map > 0.6


def test_a_saved_model_says_the_same(model):
    assert reloaded(model).scenes(AD) == model.scenes(AD)


def test_a_model_saved_without_its_index_uses_the_classifier_alone(default):
    alone = default.decide(default.examine(AD), DecodingConfig(retrieval_weight=0))
    assert reloaded(default, lambda name: not name.startswith("index.")).scenes(AD) == alone


def test_the_seed_decides_the_model():
    assert train(seed=1).scenes(AD) == train(seed=1).scenes(AD) != train(seed=2).scenes(AD)


@settings(derandomize=True, max_examples=20, deadline=None)
@given(
    st.lists(st.integers(1, 12), min_size=1, max_size=4),
    st.builds(DecodingConfig, selection=..., alignment=..., boundary_threshold=st.floats(0, 1)),
)
def test_scenes_cover_any_ad_under_any_decoding(default, paper, clips, decoding):
    ad, _ = made_up_ad(0, KINDS[: len(clips)], clips)
    for model in (default, paper):
        scenes = model.decide(model.examine(ad), decoding)
        assert_covers(scenes, ad.timeline.duration_s)
        assert all(scene.end_s > scene.start_s for scene in scenes)


def test_a_still_picture_is_one_scene(model):
    ad, _ = made_up_ad(0, ["product"], [1])
    still = Timeline(0.0, 64, 36, np.zeros(1), np.zeros(1), np.zeros(0))
    assert [scene.span for scene in model.scenes(replace(ad, timeline=still))] == [(0, 0)]


def test_a_long_video_is_read_in_windows_whose_seams_do_not_show(default):
    ad, scenes = made_up_ad(0, KINDS[:3] * 40)
    evidence = default.examine(ad)
    assert len(evidence.windows) > 5
    assert max(len(excerpt.tracks[0]) for excerpt, _ in evidence.windows) <= 128 + 128 + 32
    found = default.decide(evidence, default.config.decoding)
    assert [(scene.span, (scene.tags[0].name,)) for scene in found] == scenes


def test_scenes_past_the_longest_considered_train_and_come_back_in_pieces():
    ads = [made_up_ad(seed, clips=[30, 3, 5]) for seed in range(2)]
    scenes = train({"bmn.longest_s": 4}, ads=ads).scenes(ads[0][0])
    assert_covers(scenes, 19)
    assert max(scene.span.duration_s for scene in scenes) < 4.5


@pytest.mark.parametrize(("preset", "changes"), [("default", {}), ("paper", SMALL_PAPER)])
def test_one_bare_ad_of_one_clip_is_enough_to_train(preset, changes):
    def bare(ad):
        return replace(ad, captions=[], text=ad.text[:0], sound=ad.sound[:, :0], colour=ad.colour[:, :0])

    ad, scenes = made_up_ad(0, ["story"], [1])
    model = train(changes, preset=preset, ads=[(bare(ad), scenes)], embed=None)
    assert_covers(model.scenes(bare(AD)), AD.timeline.duration_s)


@pytest.mark.parametrize("modality", ["picture", "colour", "sound", "text"])
def test_a_modality_counts_unless_it_is_left_out(default, modality):
    other = replace(AD, **{modality: getattr(AD, modality)[::-1]})
    without = train({"modalities": [each for each in default.config.modalities if each != modality]})
    assert default.scenes(other) != default.scenes(AD)
    assert without.scenes(other) == without.scenes(AD)


def test_clips_need_some_features():
    with pytest.raises(UsageError, match="leaves the clips with no features"):
        train({"modalities": ["colour"]})


def test_each_setting_in_the_search_space_holds_the_default_and_changes_predictions():
    space = read_yaml(CONFIGS / "spaces" / "default.yaml")
    space = {path.removeprefix("structure."): each for path, each in space.items() if "structure." in path}
    assert {"fusion", "bmn", "decoding"} <= {path.split(".")[0] for path in space}
    base = train()
    for path, values in space.items():
        usual = Config().setting(f"structure.{path}")
        choices = values.get("choices") or [values["low"], values["high"]]
        assert usual in choices if "choices" in values else choices[0] <= usual <= choices[1]
        other = next(value for value in choices if value != usual)
        if not path.endswith("boundary_threshold"):  # It matters only to a boundary near the threshold.
            assert train({path: other}).scenes(AD) != base.scenes(AD), path


def test_a_bert_is_fine_tuned_and_saved_with_the_model(tmp_path):
    from transformers import BertConfig, BertModel, BertTokenizer

    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "story", "product", "片", "尾"]
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    start = BertModel(BertConfig(vocab_size=len(words), **sizes))
    start.save_pretrained(tmp_path / "bert")
    BertTokenizer({word: number for number, word in enumerate(words)}).save_pretrained(tmp_path / "bert")

    model = train({**SMALL_PAPER, "fusion.bert": str(tmp_path / "bert")}, preset="paper")
    before, after = (bert.get_input_embeddings().weight for bert in (start, model.network.bert.model))
    moved = (after - before).abs().amax(dim=1) > 1e-3
    assert torch.equal(moved[5:], torch.ones(4, dtype=torch.bool))
    (tmp_path / "bert").rename(tmp_path / "gone")
    assert reloaded(model).scenes(AD) == model.scenes(AD)


def test_the_config_imports_no_torch():
    code = "import sys, adsray.structure.config; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
