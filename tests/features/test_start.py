"""What lets a fresh process start quickly gives what `transformers` gives."""

import json
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import WhisperFeatureExtractor

from adsray.core.errors import AdsrayError
from adsray.features.extractors.sound import Mel
from adsray.features.extractors.text import MAX_TOKENS, load_tokenizer
from adsray.features.pipeline import Pipeline
from adsray.features.recipe import EncoderConfig, FeaturesConfig, Recipe
from adsray.features.runtime.hub import load_pretrained, made_once
from tests.features.tiny import DEAF, tiny_picture_model

_EXTRACT = """
import sys, pathlib
from adsray.features.recipe import FeaturesConfig, Recipe
from adsray.features.pipeline import Pipeline

Pipeline(Recipe.pin(FeaturesConfig()), threads=2).features(pathlib.Path(sys.argv[1]))
print(*sys.modules)
"""


@pytest.mark.parametrize(("bands", "samples"), [(80, 0), (80, 1), (80, 123_457), (128, 480_000)])
def test_the_spectrogram_is_whispers(tmp_path, bands, samples):
    theirs = WhisperFeatureExtractor(feature_size=bands)
    theirs.save_pretrained(tmp_path)
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "whisper"}))
    (tmp_path / "model.safetensors").touch()
    sweep = np.sin(np.arange(samples) ** 2 / 3e5) + np.random.default_rng(0).normal(0, 0.01, samples)
    sound = sweep.astype(np.float32) / 2
    expected = theirs(sound, sampling_rate=16_000, return_tensors="np").input_features[0]
    np.testing.assert_allclose(Mel(str(tmp_path))(sound), expected, atol=1e-3)


@pytest.fixture(scope="module")
def tokenizers(recipe):
    [encoder] = recipe.fused("text")
    return load_tokenizer(encoder.feature()), load_pretrained("AutoTokenizer", encoder.source)


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.text() | st.sampled_from(["限时优惠 50%", "<s> <mask>", "so long " * 60]), min_size=1))
def test_the_tokens_are_those_of_transformers(tokenizers, lines):
    ours, theirs = tokenizers
    expected = theirs(lines, padding=True, truncation=True, max_length=MAX_TOKENS)
    assert [each.ids for each in ours.encode_batch(lines)] == expected.input_ids
    assert [each.attention_mask for each in ours.encode_batch(lines)] == expected.attention_mask


def test_encoders_that_are_ready_need_no_transformers(pipeline, recipe, rendered_ad):
    pipeline.warm_up_encoders(recipe.keys)
    ran = subprocess.run([sys.executable, "-c", _EXTRACT, rendered_ad[0]], capture_output=True, check=True)
    imported = set(ran.stdout.decode().split())
    assert imported & {"transformers", "ray", "scipy", "pyarrow"} == {"pyarrow"}
    assert b"Preparing" not in ran.stderr


def get_ready(recipe):
    with closing(Pipeline(recipe, threads=1)) as pipeline:
        pipeline.warm_up_encoders(recipe.keys)


def test_the_first_use_of_an_encoder_says_what_it_waits_for(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("ADSRAY_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("adsray.features.runtime._has_gpu", lambda: False)
    source = tiny_picture_model(tmp_path / "model")
    recipe = Recipe.pin(
        FeaturesConfig(speech=DEAF, encoders={"picture": EncoderConfig(kind="picture", source=source)})
    )
    get_ready(recipe)
    get_ready(recipe)
    assert capsys.readouterr().err.count(f"Preparing {source}") == 1

    [compiled] = tmp_path.glob("cache/openvino/*/model.blob")
    compiled.write_bytes(b"")
    with pytest.raises(AdsrayError, match="is damaged"):
        get_ready(recipe)


def test_a_folder_that_was_not_finished_is_made_again(tmp_path, monkeypatch):
    def run_out_of_room(folder):
        (folder / "half").touch()
        raise OSError(28, "No space left on device")

    monkeypatch.setenv("ADSRAY_CACHE", str(tmp_path))
    with pytest.raises(AdsrayError, match="No space left"):
        made_once("kind/name", run_out_of_room)
    folder = made_once("kind/name", lambda folder: (folder / "whole").touch())
    assert [file.name for file in folder.iterdir()] == ["whole"]
    assert made_once("kind/name", run_out_of_room) == folder
