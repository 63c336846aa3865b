"""Linear views of a clip, fitted in closed form, through which the cues compare clips."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from adsray.core.arrays import Floats, Ints
from adsray.features.ad import AdFeatures
from adsray.structure.prompts import Directions
from adsray.structure.truth import Truth
from adsray.structure.vectors import unit

GROUPS = 5
_MOST_CLIPS = 50_000
_RIDGE = 0.01


class Sample(NamedTuple):
    """Labelled clips. A drift is a clip's difference from the mean of its scene."""

    picture: Floats
    picture_drift: Floats
    colour: Floats
    colour_drift: Floats
    tags: Floats
    weight: Floats
    group: Ints

    @classmethod
    def of(cls, ads: Sequence[AdFeatures], truths: Sequence[Truth]) -> Self:
        stride = math.ceil(sum(len(ad.picture) for ad in ads) / _MOST_CLIPS)
        scenes = []
        for number, (ad, truth) in enumerate(zip(ads, truths, strict=True)):
            for (start, end), tags in zip(truth.clips, truth.tags, strict=True):
                picture, colour, count = unit(ad.picture[start:end]), unit(ad.colour[start:end]), end - start
                whole = cls(
                    picture,
                    picture - picture.mean(axis=0),
                    colour,
                    colour - colour.mean(axis=0),
                    np.tile(tags, (count, 1)),
                    # A long scene says more than a short one, but not in proportion.
                    np.full(count, count**-0.5, np.float32),
                    np.full(count, number % GROUPS),
                )
                scenes.append([column[::stride].copy() for column in whole])
        return cls._make(np.concatenate(column) for column in zip(*scenes, strict=True))

    def without(self, group: int) -> "Sample":
        others = self.group != group
        return Sample._make(column[others] for column in self) if others.any() else self


class Lenses(NamedTuple):
    picture_mean: Floats
    colour_mean: Floats
    place: Floats
    format: Floats
    palette: Floats
    tag_weights: Floats
    tag_rates: Floats

    @classmethod
    def fit(cls, sample: Sample, directions: Directions) -> Self:
        weight = sample.weight / sample.weight.sum()
        picture_mean, tag_rates = weight @ sample.picture, weight @ sample.tags
        root = np.sqrt(weight)[:, None]
        return cls(
            picture_mean,
            weight @ sample.colour,
            directions.places @ _steadying(sample.picture_drift @ directions.places, shrinkage=0.1),
            directions.formats @ _steadying(sample.picture_drift @ directions.formats, shrinkage=3),
            _steadying(sample.colour_drift, shrinkage=3),
            _ridge(root * (sample.picture - picture_mean), root * (sample.tags - tag_rates), directions.tags),
            tag_rates,
        )

    def look_at(self, ad: AdFeatures) -> tuple[Floats, Floats, Floats]:
        """For each clip: vectors whose products say "same place" and "same format", and rough tags."""
        picture, colour = unit(ad.picture) - self.picture_mean, unit(ad.colour) - self.colour_mean
        place = unit(np.hstack([unit(picture @ self.place), unit(colour @ self.palette)]))
        return place, unit(picture @ self.format), (picture @ self.tag_weights + self.tag_rates).clip(0, 1)


def _steadying(drift: Floats, *, shrinkage: float) -> Floats:
    """Within-class covariance normalisation: shrinks what varies inside a scene, such as framing."""
    variances, axes = np.linalg.eigh(drift.T @ drift / len(drift))
    floor = shrinkage * variances.sum() / max(len(variances), 1) + 1e-8
    return axes / np.sqrt(variances.clip(min=0) + floor)


def _ridge(inputs: Floats, targets: Floats, words: Floats) -> Floats:
    """Ridge regression that shrinks each tag's weights towards the direction of its words."""
    along = inputs @ words
    start = words * ((along * targets).sum(axis=0) / ((along**2).sum(axis=0) + 1e-8)).clip(min=0)
    gram = inputs.T @ inputs + _RIDGE * np.eye(inputs.shape[1], dtype=np.float32)
    return start + np.linalg.solve(gram, inputs.T @ (targets - inputs @ start))
