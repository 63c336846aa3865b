"""All that comes before the first gradient step: lenses, examples, and a network that knows their scale."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
import torch

from adsray.core.arrays import Floats, Ints
from adsray.core.errors import UsageError
from adsray.features.ad import AdFeatures
from adsray.features.extractors.prompts import EmbedPrompts
from adsray.labels.types import LabelledScene, Tag
from adsray.structure.batch import Batch, joined
from adsray.structure.bert import Bert
from adsray.structure.config import StructureConfig
from adsray.structure.excerpts import Reader, Windows, restrict
from adsray.structure.learner import Example
from adsray.structure.lenses import GROUPS, Lenses, Sample
from adsray.structure.network import Network, Widths
from adsray.structure.prompts import Directions
from adsray.structure.truth import Truth

LabelledAd = tuple[AdFeatures, Sequence[LabelledScene]]

_MOST_EXCERPTS_FOR_SCALE = 300


class ReadScenes(NamedTuple):
    """An ad's true scenes, ready to be tagged for the retrieval index."""

    windows: Windows
    clips: Ints
    tags: Floats

    @classmethod
    def of(cls, labelled: LabelledAd, tags: Sequence[Tag], reader: Reader) -> Self:
        ad = restrict(labelled[0], reader.config.modalities)
        _, clips, scene_tags = Truth.of(labelled[1], tags, len(ad.picture))
        longest = reader.config.bmn.longest_clips
        clips[:, 1] = np.minimum(clips[:, 1], clips[:, 0] + longest)
        windows = reader.windows(ad, np.union1d(reader.joints(ad), clips))
        return cls([(each.only_between(clips, longest), owned) for each, owned in windows], clips, scene_tags)


class Reading(NamedTuple):
    """All that training takes from the ads. Only `Reader.settings` change it, so trials can share it."""

    examples: list[Example]
    scenes: list[ReadScenes]
    lenses: Lenses | None
    """For ads to come."""
    directions: Directions

    @classmethod
    def of(
        cls, ads: Sequence[LabelledAd], tags: Sequence[Tag], reader: Reader, embed: EmbedPrompts | None
    ) -> Self:
        features = [restrict(ad, reader.config.modalities) for ad, _ in ads]
        truths = [Truth.of(scenes, tags, len(ad.picture)) for ad, scenes in ads]
        directions = Directions.of(tags, features[0].picture.shape[1], embed)
        *by_group, reader = _with_lenses(reader, features, truths, directions)
        examples = [
            Example(excerpt, truth.targets(excerpt.lattice))
            for number, (ad, truth) in enumerate(zip(features, truths, strict=True))
            for excerpt in by_group[number % GROUPS].blocks(ad)
        ]
        return cls(examples, [ReadScenes.of(ad, tags, reader) for ad in ads], reader.lenses, directions)


Read = Callable[[Sequence[LabelledAd], Sequence[Tag], Reader, EmbedPrompts | None], Reading]


def _with_lenses(
    reader: Reader, ads: Sequence[AdFeatures], truths: Sequence[Truth], directions: Directions
) -> list[Reader]:
    """A reader for each group of these ads, and then one for ads to come.

    An ad looks too tidy through lenses fitted on its own labels, and the network would learn to
    trust them too much. So each is read through lenses fitted on the other groups of ads.
    """
    if not reader.config.cues.scorers:
        return [reader] * (GROUPS + 1)
    sample = Sample.of(ads, truths)
    lenses = [Lenses.fit(sample.without(group), directions) for group in range(GROUPS)]
    return [replace(reader, lenses=each) for each in (*lenses, Lenses.fit(sample, directions))]


def start_network(
    examples: Sequence[Example], config: StructureConfig, directions: Directions, bert: Bert | None
) -> Network:
    some = examples[:: math.ceil(len(examples) / _MOST_EXCERPTS_FOR_SCALE)]
    batch = Batch.of([excerpt for excerpt, _ in some])
    labels = joined([targets.tags for _, targets in examples])
    tracks = [track.shape[1] for track in some[0].excerpt.tracks]
    if not any(tracks):
        raise UsageError(f"structure.modalities {list(config.modalities)} leaves the clips with no features")
    text = bert.width if bert else batch.text.shape[2]
    widths = Widths(tracks, text, batch.joint_cues.shape[1], batch.span_cues.shape[1], labels.shape[1])
    network = Network(config, widths, bert)
    # An excerpt's ends are never judged, and have only one side.
    inner = joined([excerpt.joint_cues[1:-1] for excerpt, _ in some]).float()
    network.scale_joints.fit(inner if len(inner) else batch.joint_cues)
    network.scale_spans.fit(batch.span_cues)
    network.scale_clips.fit(batch.clips, tracks)
    words = torch.tensor(directions.tags.astype(np.float32))
    network.tagger.start_from(words, network.scale_clips(batch.clips), labels)
    return network
