"""Tags that are known only by their words, and scored with no training."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from adsray.core.arrays import Floats
from adsray.core.results import MAX_TAGS_PER_SCENE, Scene, TagScore
from adsray.core.time import clips_of
from adsray.features.extractors.prompts import EmbedPrompts
from adsray.labels.types import Tag
from adsray.structure.prompts import general_prompts
from adsray.structure.vectors import sigmoid, unit

# A logistic fit from likeness to probability, for SigLIP 2: see benchmarks/own_tags.py.
_SLOPE, _OFFSET = 19.0, -1.65


class DescribedTags(NamedTuple):
    """Some words fit every picture a little, and some pictures every word.

    So a tag counts by how it differs from words in general, and a scene by how it differs from the usual one.
    """

    names: list[str]
    directions: Floats
    """[tags, width]"""
    usual_picture: Floats

    @classmethod
    def of(cls, tags: Sequence[Tag], embed: EmbedPrompts, usual_picture: Floats) -> Self:
        wordings = [_wordings(tag) for tag in tags]
        vectors = embed([prompt for prompts in [*wordings, general_prompts()] for prompt in prompts])
        *by_tag, general = np.split(vectors, np.cumsum(list(map(len, wordings))))
        words = unit(np.stack([each.sum(axis=0) for each in by_tag]))
        return cls(
            [tag.name for tag in tags], unit(words - general.mean(axis=0)), usual_picture[: words.shape[1]]
        )

    def likeness(self, clips: Floats) -> Floats:
        picture = unit(clips)[:, : len(self.usual_picture)].mean(axis=0)
        return self.directions @ unit(picture - self.usual_picture)

    def added_to(self, scene: Scene, picture: Floats) -> Scene:
        scores = sigmoid(_SLOPE * self.likeness(picture[clips_of(scene.span, len(picture))]) + _OFFSET)
        best = np.argsort(-scores, kind="stable")[:MAX_TAGS_PER_SCENE]
        tags = [*scene.tags, *(TagScore(name=self.names[tag], score=scores[tag]) for tag in best)]
        return scene.model_copy(
            update={"tags": sorted(tags, key=lambda tag: -tag.score)[:MAX_TAGS_PER_SCENE]}
        )


def _wordings(tag: Tag) -> list[str]:
    name, description = tag.name.replace("_", " "), tag.description.rstrip(".。")
    if not description:
        return [name, f"this is a photo of {name}."]
    return [f"{name}: {description}", f"this is a photo of {name}.", f"this is a photo of {description}."]
