"""What every kind of model promises, and then what each adds."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch

from adsray.core.errors import AdsrayError, UsageError
from adsray.core.time import Span
from adsray.features.recipe import FeaturesConfig
from adsray.interest.config import InterestConfig
from adsray.interest.rater import Rater
from adsray.training.loop import Loop
from tests.interest.ads import WIDTH, ad_of, agreement, rated_ads

SMALL = {"width": 16, "dropout": 0.1, "schedule": {"epochs": 30, "batch_size": 200, "learning_rate": 0.03}}
KINDS = {
    "default": {"model": "concepts"},
    "picture": {"model": "picture", "inputs": ["cnn", "context"]},
    "run 1": {"model": "video", "text": "absent", "average": "after_softmax"},
    "run 2": {"model": "video", "text": "late", "average": "after_softmax"},
    "run 3": {"model": "video", "text": "after_merge", "average": "after_softmax"},
    "run 4": {"model": "video", "text": "parallel", "average": "after_softmax"},
    "run 5": {"model": "video", "text": "parallel", "average": "before_softmax"},
}


def train(ads, model="concepts", *, word2vec=None, fit=None, embed_prompts=None, **settings):
    section = settings if model == "concepts" else SMALL | settings
    config = InterestConfig(model=model, context={"word2vec": word2vec}, **{model: section})
    return Rater.train(ads, config, seed=0, fit=fit or Loop(), embed_prompts=embed_prompts)


def still(picture, score, **more):
    return ad_of([picture], **more), [Span(0, 0)], [score]


@pytest.fixture(scope="module", params=KINDS)
def rater(request, word2vec):
    return train(rated_ads(60, seed=0), word2vec=word2vec, **KINDS[request.param])


def test_it_ranks_ads_that_it_never_saw(rater):
    assert agreement(rater, rated_ads(30, seed=1)) > 0.75


def test_a_score_lies_from_0_to_1_and_ignores_the_other_spans(rater):
    ad = ad_of(100 * np.random.default_rng(0).normal(size=(80, WIDTH)), cuts_s=[3, 20])
    spans = [Span(0, 40), Span(3, 3.01), *(Span(clip / 2, clip / 2 + 0.5) for clip in range(80))]
    scores = rater.rate(ad, spans)
    assert ((scores >= 0) & (scores <= 1)).all()
    assert scores == pytest.approx([rater.rate(ad, [span])[0] for span in spans], abs=1e-4)


def test_it_comes_back_the_same_from_its_files(rater):
    tensors, facts = rater.state()
    loaded = Rater.from_state(
        safetensors.torch.load(safetensors.torch.save(tensors)), json.loads(json.dumps(facts))
    )
    [(ad, spans, _)] = rated_ads(1, seed=2)
    assert loaded.rate(ad, spans).tolist() == rater.rate(ad, spans).tolist()


def test_it_reads_only_the_encoders_that_it_names(rater):
    [(ad, spans, _)] = rated_ads(1, seed=2)
    bare = replace(ad, encoded={name: ad.encoded[name] for name in rater.encoders})
    assert rater.rate(bare, spans).tolist() == rater.rate(ad, spans).tolist()


def test_the_video_model_hears():
    trained = train(rated_ads(60, seed=0, by="mfcc"), **KINDS["run 1"])
    assert agreement(trained, rated_ads(30, seed=1, by="mfcc")) > 0.75


@pytest.mark.parametrize("kind", ["picture", "run 2", "run 3", "run 5"])
def test_text_reaches_the_score(kind, word2vec):
    ads = [still(np.ones(WIDTH), word == "volcano", description=word) for word in ("volcano", "spreadsheet")]
    trained = train(ads * 20, word2vec=word2vec, **KINDS[kind])
    yes, no = (trained.rate(ad, spans)[0] for ad, spans, _ in ads)
    assert no < 0.3 < 0.7 < yes


def test_other_word_vectors_are_refused(word2vec, tmp_path):
    [(ad, spans, _)] = ads = rated_ads(1, seed=0)
    tensors, facts = train(ads, word2vec=word2vec, **KINDS["picture"]).state()
    (tmp_path / "other.txt").write_text(Path(word2vec).read_text().replace("9", "8"))
    facts["config"]["context"]["word2vec"] = str(tmp_path / "other.txt")
    with pytest.raises(AdsrayError, match="other word vectors"):
        Rater.from_state(tensors, facts).rate(ad, spans)


@pytest.mark.parametrize(("resample", "expected"), [(True, 0.5), (False, 0.1)])
def test_resampling_evens_the_odds(resample, expected):
    ads = [still(np.ones(WIDTH), number < 4) for number in range(40)]
    trained = train(ads, "picture", inputs="cnn", resample=resample)
    assert trained.rate(*ads[0][:2])[0] == pytest.approx(expected, abs=0.06)


def test_the_default_trains_to_the_ridge_solution():
    def solve(ridge, examples, collate, schedule, *, seed):
        features, targets = collate(examples, None)
        penalty = ridge.penalty * len(targets) * torch.eye(len(targets))
        ridge.weight.data = features.T @ torch.linalg.solve(features @ features.T + penalty, targets)

    ads, [(ad, spans, _)] = rated_ads(40, seed=0), rated_ads(1, seed=1)
    assert train(ads).rate(ad, spans) == pytest.approx(train(ads, fit=solve).rate(ad, spans), abs=0.01)


def test_only_the_order_of_ratings_counts():
    ads = rated_ads(10, seed=0)
    views = [(ad, spans, np.exp(10 * np.array(scores))) for ad, spans, scores in ads]
    assert train(views).rate(*ads[0][:2]).tolist() == train(ads).rate(*ads[0][:2]).tolist()


def test_the_default_learns_a_taste_that_is_not_linear():
    def ads(seed):
        return [still(look, abs(look[0])) for look in np.random.default_rng(seed).normal(size=(200, 4))]

    def embed_prompts(prompts):
        return np.random.default_rng(0).normal(size=(len(prompts), 4))

    assert agreement(train(ads(0), embed_prompts=embed_prompts), ads(1)) > 0.7
    assert agreement(train(ads(0), embed_prompts=embed_prompts, mixture_share=0), ads(1)) < 0.3


def test_cuts_count_inside_a_span_and_no_further_than_in_training():
    def cut(times):
        return ad_of(np.ones((20, WIDTH)), cuts_s=np.linspace(0.1, 9.9, times + 2)), [Span(0, 10)]

    trained = train([(*cut(times), [times]) for times in range(4)] * 5)
    none, one, three, many = (trained.rate(*cut(times))[0] for times in (0, 1, 3, 20))
    assert none < one < three == many
    assert trained.rate(ad_of(np.ones((20, WIDTH))), [Span(0, 10)])[0] == none


def test_the_default_keeps_no_example():
    few, many = (train(rated_ads(count, seed=0)).state()[0] for count in (2, 30))
    assert [tensor.shape for tensor in few.values()] == [tensor.shape for tensor in many.values()]


def test_equal_ratings_are_refused():
    with pytest.raises(AdsrayError, match="every rating to train on is 3"):
        train([still(np.ones(WIDTH), 3)] * 2)


@pytest.mark.parametrize("name", ["cnn", "text"])
def test_an_input_must_be_a_picture_or_sound_encoder(name):
    config = InterestConfig(model="picture", picture={"inputs": f"picture + context + {name}"})
    with pytest.raises(UsageError, match=f"reads '{name}'.*picture, sound"):
        config.check_inputs(FeaturesConfig())
