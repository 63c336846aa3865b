"""Finds ads that share footage, such as a spot and its cut-down. In different folds they would leak."""

from collections.abc import Mapping

import numpy as np

from adsray.core.arrays import Floats

_PROBES_PER_AD = 16
_ADS_AT_ONCE = 128
"""Every ad meets every other's probes. So many of those stay in the processor's cache."""
_SKETCH_WIDTH = 96
_SAME_PICTURE = 0.8
_LEAST_SHARED_PROBES = 4
"""A logo or a black frame in common is not yet shared footage."""


def ads_sharing_footage(pictures: Mapping[str, Floats]) -> list[set[str]]:
    """Pairs in which a quarter of one ad's pictures are seen again in the other."""
    names = list(pictures)
    sketches = _sketches(list(pictures.values()))
    places = (np.arange(_PROBES_PER_AD) + 0.5) / _PROBES_PER_AD
    pairs = []
    for first in range(0, len(names), _ADS_AT_ONCE):
        some = sketches[first : first + _ADS_AT_ONCE]
        probes = np.concatenate([sketch[(places * len(sketch)).astype(int)] for sketch in some]).T.copy()
        for name, sketch in zip(names, sketches, strict=True):
            seen = ((sketch @ probes).max(axis=0) > _SAME_PICTURE).reshape(len(some), _PROBES_PER_AD)
            others = first + np.flatnonzero(seen.sum(axis=1) >= _LEAST_SHARED_PROBES)
            pairs += [{name, names[other]} for other in others if names[other] != name]
    return pairs


def _sketches(ads: list[Floats]) -> list[Floats]:
    """Short unit vectors with about the same angles, less what all pictures have in common."""
    centre = np.mean([ad.mean(0, dtype=np.float32) for ad in ads], axis=0)
    projection = np.random.default_rng(0).standard_normal((len(centre), _SKETCH_WIDTH), np.float32)
    sketches = [(ad - centre) @ projection for ad in ads]
    return [sketch / np.linalg.norm(sketch, axis=1, keepdims=True).clip(min=1e-6) for sketch in sketches]
