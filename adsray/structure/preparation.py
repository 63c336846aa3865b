"""All that comes before the first gradient step: lenses, examples, and a network that knows their scale."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from adsray.core.errors import UsageError
from adsray.features.ad import AdFeatures
from adsray.structure.batch import Batch, joined
from adsray.structure.bert import Bert
from adsray.structure.config import StructureConfig
from adsray.structure.excerpts import Reader
from adsray.structure.learner import Example
from adsray.structure.lenses import GROUPS, Lenses, Sample
from adsray.structure.network import Network, Widths
from adsray.structure.prompts import Directions
from adsray.structure.truth import Truth

_MOST_EXCERPTS_FOR_SCALE = 300


def read_examples(
    ads: Sequence[AdFeatures], truths: Sequence[Truth], reader: Reader, directions: Directions
) -> tuple[list[Example], Reader]:
    """The examples, and the reader for ads to come.

    An ad looks too tidy through lenses fitted on its own labels, and the network would learn to
    trust them too much. So each is read through lenses fitted on the other groups of ads.
    """
    readers = [reader] * GROUPS
    if reader.config.cues.scorers:
        sample = Sample.of(ads, truths)
        readers = [replace(reader, lenses=Lenses.fit(sample.without(g), directions)) for g in range(GROUPS)]
        reader = replace(reader, lenses=Lenses.fit(sample, directions))
    examples = [
        Example(excerpt, truth.targets(excerpt.lattice))
        for number, (ad, truth) in enumerate(zip(ads, truths, strict=True))
        for excerpt in readers[number % GROUPS].blocks(ad)
    ]
    return examples, reader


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
