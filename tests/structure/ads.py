"""Made-up ads, and small models trained on them."""

import zlib
from itertools import pairwise

import numpy as np

from adsray.core.results import Caption
from adsray.core.time import CLIP_S, Span
from adsray.features.ad import AdFeatures
from adsray.labels import LabelledScene, Tag
from adsray.media.timeline import Timeline
from adsray.structure.structurer import Structurer
from adsray.training.config import load_config
from adsray.training.loop import Loop

KINDS = ["story", "product", "片尾", "cartoon"]
TAGS = [Tag("story", "people act"), Tag("product"), Tag("片尾")]
WIDTH = 24
CUT_DELAY_S = 0.125
"""Cuts fall this long after their joint, so that only alignment can find them exactly."""

SMALL_PAPER = {
    "fusion": {"width": 8, "layers": 1},
    "bmn": {"tem_layers": 1, "pem_samples": 4, "pem_sampled_width": 8, "pem_width": 8},
}


def made_up_ad(seed, kinds=KINDS[:3], clips=None):
    """A scene of each kind, with a look of its own, a caption, and a cut within it."""
    random = np.random.default_rng(seed)
    clips = np.array(clips or random.integers(4, 10, len(kinds)))
    kind_looks = np.eye(len(KINDS), WIDTH)[[KINDS.index(kind) for kind in kinds]]
    looks = 4 * kind_looks + 0.5 * random.normal(size=kind_looks.shape)
    halves = np.column_stack([clips // 2, clips - clips // 2]).ravel()
    shots = np.repeat(looks, 2, axis=0) + 0.3 * random.normal(size=(len(halves), WIDTH))
    picture = np.repeat(shots, halves, axis=0) + 0.05 * random.normal(size=(clips.sum(), WIDTH))

    duration_s = float(clips.sum() * CLIP_S)
    frame_times_s = np.arange(0, duration_s, CUT_DELAY_S)
    cuts_s = np.setdiff1d(halves.cumsum()[:-1], 0) * CLIP_S + CUT_DELAY_S
    timeline = Timeline(duration_s, 64, 36, frame_times_s, 0.8 * np.isin(frame_times_s, cuts_s), cuts_s)
    ends_s = [0.0, *(clips.cumsum()[:-1] * CLIP_S + CUT_DELAY_S).tolist(), duration_s]
    scenes = [LabelledScene(Span(*ends), (kind,)) for ends, kind in zip(pairwise(ends_s), kinds, strict=True)]
    ad = AdFeatures(
        timeline,
        [Caption(start_s=span.start_s, end_s=span.end_s, text=tags[0]) for span, tags in scenes],
        picture=picture.astype(np.float16),
        colour=np.abs(picture[:, 12:]).astype(np.float16),
        sound=random.normal(size=(len(picture), 5)).astype(np.float16),
        text=looks[:, :6].astype(np.float16),
    )
    return ad, scenes


def embed_prompts(prompts):
    vectors = np.array([np.random.default_rng(zlib.crc32(p.encode())).normal(size=WIDTH) for p in prompts])
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


def train(changes=None, *, preset="default", steps=5, ads=None, seed=0, embed=embed_prompts):
    schedule = {"epochs": 1, "min_steps": steps, "learning_rate": 0.01}
    config = (
        load_config(preset).changed({"structure.schedule": schedule}).changed({"structure": changes or {}})
    )
    ads = ads or [made_up_ad(number) for number in range(6)]
    return Structurer.train(ads, TAGS, config.structure, seed=seed, fit=Loop(), embed_prompts=embed)
