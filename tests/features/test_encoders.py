"""The fast paths give what `transformers` gives in fp32."""

import shutil
from contextlib import closing

import numpy as np
import pytest
import torch
import transformers
from PIL import Image

from adsray.core.errors import AdsrayError
from adsray.features.decoding import squeeze
from adsray.features.extractors.prompts import prompt_embedder
from adsray.features.pipeline import Pipeline
from adsray.features.recipe import EncoderConfig, FeaturesConfig, PinnedEncoder, Recipe
from adsray.features.runtime.hub import load_model, load_pretrained, model_folder
from adsray.media.decoding import VideoPass
from tests.features.tiny import DEAF, tiny_picture_model, tiny_video_model
from tests.media.reading import pictures_of
from tests.media.videos import card, footage, write_video


def cosines(first, second):
    first, second = (torch.tensor(np.asarray(each)).float() for each in (first, second))
    return torch.cosine_similarity(first, second, dim=-1)


@pytest.fixture(scope="module")
def ad(pipeline, rendered_ad):
    return pipeline.features(rendered_ad[0])


@pytest.fixture(scope="module")
def decoded(rendered_ad):
    with VideoPass(rendered_ad[0]) as video:
        return pictures_of(video), video.sound()


@torch.no_grad()
def test_pictures(ad, decoded, recipe, rendered_ad):
    source = recipe.fused("picture")[0].source
    processor = transformers.SiglipImageProcessorPil.from_pretrained(model_folder(source))
    expected = load_model(source).get_image_features(**processor(decoded[0][::5], return_tensors="pt"))
    with closing(Pipeline(recipe.model_copy(update={"picture_every_s": 0.5}), threads=2)) as dense:
        assert cosines(dense.features(rendered_ad[0]).picture[::5], expected.pooler_output).min() > 0.99
    assert cosines(ad.picture[::5], expected.pooler_output).min() > 0.95


@torch.no_grad()
def test_sound(ad, decoded, recipe):
    source = recipe.fused("sound")[0].source
    mel = load_pretrained("AutoFeatureExtractor", source)(
        decoded[1], sampling_rate=16_000, return_tensors="pt"
    )
    states = load_model(source).encoder(mel.input_features).last_hidden_state[0]
    assert cosines(ad.sound, states.view(60, 25, -1).mean(1)[: len(ad.picture)]).min() > 0.99


@torch.no_grad()
def test_text(ad, recipe):
    source = recipe.fused("text")[0].source
    model, tokenize = load_model(source), load_pretrained("AutoTokenizer", source)
    expected = [
        model(**tokenize(c.text, return_tensors="pt")).last_hidden_state[0].mean(0) for c in ad.captions
    ]
    assert cosines(ad.text, torch.stack(expected)).min() > 0.99


def test_an_ad_has_its_shots_and_captions(ad, rendered_ad):
    _, takes = rendered_ad
    scene_starts_s = np.cumsum([take.frames for take in takes])[:-1] / 25
    assert np.abs(ad.timeline.shot_changes_s - scene_starts_s[:, None]).min(1).max() < 0.01
    assert len(ad.timeline.shots) == len(takes) + 2
    assert {takes[1].setting.caption, "FIZZO", "Taste the sparkle"} <= {each.text for each in ad.captions}


def test_prompts_share_the_space_of_the_pictures(ad, recipe):
    prompts = prompt_embedder(recipe, 768)(["a drawing of a bottle", "white words on a red background"])
    assert (ad.picture[-1] @ prompts.T).argmax() == 1


def test_a_still_picture_is_one_clip(pipeline, tmp_path):
    Image.fromarray(card()).save(tmp_path / "still.png")
    still = pipeline.features(tmp_path / "still.png")
    assert (still.timeline.duration_s, len(still.picture), len(still.sound)) == (0, 1, 1)


@torch.no_grad()
def test_a_clip_encoder_sees_each_picture_amid_its_neighbours(tmp_path):
    source = tiny_video_model(tmp_path / "model")
    path = write_video(tmp_path / "pan.mp4", footage(0, 75, speed=4))
    recipe = Recipe.pin(
        FeaturesConfig(speech=DEAF, encoders={"motion": EncoderConfig(kind="clip", source=source)})
    )
    with closing(Pipeline(recipe, threads=1)) as pipeline, VideoPass(path) as video:
        encoded = pipeline.features(path).picture
        pictures = np.stack([squeeze(picture, 32) for picture in pictures_of(video)])
    windows = pictures[(np.arange(6)[:, None] + np.arange(-2, 2)).clip(0, 5)]
    expected = load_model(source).get_video_features(torch.tensor(windows).movedim(-1, -3) / 127.5 - 1)
    centred = [each - each.mean(0) for each in (encoded.astype(np.float32), expected.pooler_output)]
    assert cosines(*centred).min() > 0.9


def test_a_key_follows_the_weights_and_not_their_place(tmp_path):
    def key(source):
        return PinnedEncoder.pin("picture", EncoderConfig(kind="picture", source=str(source))).fingerprint

    one, other = tiny_picture_model(tmp_path / "one", seed=1), tiny_picture_model(tmp_path / "other", seed=2)
    assert key(one) == key(shutil.copytree(one, tmp_path / "copy")) != key(other)


def test_a_recipe_refuses_weights_that_have_changed(tmp_path):
    source = tiny_picture_model(tmp_path, seed=1)
    recipe = Recipe.pin(
        FeaturesConfig(speech=DEAF, encoders={"picture": EncoderConfig(kind="picture", source=source)})
    )
    recipe.check_it_can_read_videos()
    tiny_picture_model(tmp_path, seed=2)
    with pytest.raises(AdsrayError, match="has other weights"):
        recipe.check_it_can_read_videos()
