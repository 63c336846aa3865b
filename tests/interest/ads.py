"""Made-up ads whose ratings follow one chosen input."""

import numpy as np

from adsray.core.time import CLIP_S, Span
from adsray.features.ad import AdFeatures
from adsray.media.timeline import Timeline
from adsray.metrics import spearman

WIDTH = 8


def ad_of(picture, *, mfcc=None, cuts_s=(), description="", captions=()):
    duration_s = len(picture) * CLIP_S
    frames_s = np.arange(0, duration_s, 0.1)
    timeline = Timeline(duration_s, 64, 36, frames_s, np.zeros(len(frames_s)), np.array(cuts_s, float))
    picture = np.float16(picture)
    encoded = {"picture": picture, "cnn": picture, "mfcc": picture * 0 if mfcc is None else np.float16(mfcc)}
    none = np.empty((len(picture), 0))
    return AdFeatures(
        timeline, list(captions), picture, none, none, none[:0], encoded, description=description
    )


def rated_ads(count, *, seed, by="picture"):
    """Three spans an ad, of unlike lengths. A span's rating is the first number of its look or its sound."""
    random = np.random.default_rng(seed)
    ads = []
    for _ in range(count):
        clips = random.integers(1, 5, 3)
        ends_s = np.cumsum([0, *clips]) * CLIP_S
        inputs = {name: random.normal(size=(3, WIDTH)) for name in ("picture", "mfcc")}
        ad = ad_of(**{name: np.repeat(values, clips, axis=0) for name, values in inputs.items()})
        ads.append((ad, list(map(Span, ends_s, ends_s[1:])), inputs[by][:, 0].tolist()))
    return ads


def agreement(rater, ads):
    predicted = np.concatenate([rater.rate(ad, spans) for ad, spans, _ in ads])
    return spearman(np.concatenate([scores for _, _, scores in ads]), predicted)
