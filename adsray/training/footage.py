"""Finds ads that share footage, such as a spot and its cut-down. In different folds they would leak."""

from collections.abc import Mapping

import numpy as np

from adsray.core.arrays import Floats

_PROBES_PER_AD = 16
_SKETCH_WIDTH = 96
_SAME_PICTURE = 0.8
_LEAST_SHARED_PROBES = 4
"""A logo or a black frame in common is not yet shared footage."""


def ads_sharing_footage(pictures: Mapping[str, Floats]) -> list[set[str]]:
    """Pairs in which a quarter of one ad's pictures are seen again in the other."""
    names = list(pictures)
    sketches = _sketches(list(pictures.values()))
    everything = np.concatenate(sketches)
    starts = np.cumsum([0, *map(len, sketches[:-1])])
    pairs = []
    for name, sketch in zip(names, sketches, strict=True):
        probes = sketch[((np.arange(_PROBES_PER_AD) + 0.5) * len(sketch) / _PROBES_PER_AD).astype(int)]
        nearest = np.maximum.reduceat(probes @ everything.T, starts, axis=1)
        shared = (nearest > _SAME_PICTURE).sum(0) >= _LEAST_SHARED_PROBES
        pairs += [{name, names[other]} for other in np.flatnonzero(shared) if names[other] != name]
    return pairs


def _sketches(ads: list[Floats]) -> list[Floats]:
    """Short unit vectors with about the same angles, less what all pictures have in common."""
    centre = np.mean([ad.mean(0, dtype=np.float32) for ad in ads], axis=0)
    projection = np.random.default_rng(0).standard_normal((len(centre), _SKETCH_WIDTH), np.float32)
    sketches = [(ad - centre) @ projection for ad in ads]
    return [sketch / np.linalg.norm(sketch, axis=1, keepdims=True).clip(min=1e-6) for sketch in sketches]
