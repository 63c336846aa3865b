"""Turns an ad into the network's input, in excerpts of bounded length so that cost grows linearly."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from adsray.core.arrays import Floats, Ints
from adsray.core.time import clips_of
from adsray.features.ad import AdFeatures
from adsray.structure.bert import Bert
from adsray.structure.config import Modality, StructureConfig
from adsray.structure.cues import Signals, cues_of
from adsray.structure.joints import block_edges, changing_joints
from adsray.structure.lattice import Lattice
from adsray.structure.lenses import Lenses

_LOOK_AHEAD_CLIPS = 32
_MOST_CAPTIONS = 256


class Excerpt(NamedTuple):
    lattice: Lattice
    tracks: list[Floats]
    """Picture, sound and timed captions, each [clips, width] in float16."""
    text: Floats | Ints
    """A vector for each caption, or the tokens of them all."""
    joint_cues: Floats
    span_cues: Floats

    def only_between(self, joints: Ints, longest: int) -> "Excerpt":
        """The same clips, without the spans that end elsewhere. Their cues are most of its size."""
        ends = self.lattice.joints[[0, -1]]
        nodes = np.flatnonzero(np.isin(self.lattice.joints, np.append(joints, ends)))
        kept = Lattice.over(self.lattice.joints[nodes], longest)
        spans = self.lattice.index(nodes[kept.first], nodes[kept.last])
        return self._replace(lattice=kept, joint_cues=self.joint_cues[nodes], span_cues=self.span_cues[spans])


Windows = list[tuple[Excerpt, range]]


def restrict(ad: AdFeatures, modalities: Sequence[Modality]) -> AdFeatures:
    """The ad as if the other modalities had no encoder. Speech that is read as text joins the captions."""
    if ad.speech and ad.speech_text is not None:
        captions, text = [*ad.captions, *ad.speech.as_captions()], np.vstack([ad.text, ad.speech_text])
        ad = replace(ad, captions=captions, text=text, speech_text=None)
    if "text" not in modalities:
        ad = replace(ad, captions=[], text=ad.text[:0, :0])
    unused = {"picture", "colour", "sound"}.difference(modalities)
    return replace(ad, **{name: getattr(ad, name)[:, :0] for name in unused})


@dataclass(frozen=True)
class Reader:
    config: StructureConfig
    lenses: Lenses | None
    bert: Bert | None

    @property
    def settings(self) -> Hashable:
        """All of the config that changes how an ad is read."""
        config = self.config
        lattice = config.bmn.candidates, config.bmn.longest_clips
        text = config.fusion.timed_captions, config.fusion.bert
        return config.modalities, bool(config.cues.scorers), lattice, text

    def joints(self, ad: AdFeatures) -> Ints:
        edges = self._edges(ad)
        if self.config.bmn.candidates == "all":
            return np.arange(edges[-1] + 1)
        return np.union1d(changing_joints(ad), edges)

    def blocks(self, ad: AdFeatures) -> list[Excerpt]:
        """For training: excerpts that do not overlap, in which any span may be a scene."""
        return list(self._excerpts(ad, self.joints(ad), before=0, after=0))

    def windows(self, ad: AdFeatures, joints: Ints) -> Windows:
        """For inference: an excerpt around each block, which answers for the spans that end at its joints."""
        excerpts = self._excerpts(ad, joints, before=self.config.bmn.longest_clips, after=_LOOK_AHEAD_CLIPS)
        owned = (range(start + 1 if start else 0, end + 1) for start, end in pairwise(self._edges(ad)))
        return list(zip(excerpts, owned, strict=True))

    def _edges(self, ad: AdFeatures) -> Ints:
        return block_edges(len(ad.picture), self.config.bmn.longest_clips)

    def _excerpts(self, ad: AdFeatures, joints: Ints, *, before: int, after: int) -> Iterator[Excerpt]:
        shown = [clips_of(caption.span, len(ad.picture)) for caption in ad.captions]
        timed = ad.text if self.config.fusion.timed_captions else ad.text[:, :0]
        tracks = [ad.picture, ad.sound, _spread(timed, shown, len(ad.picture)).astype(np.float16)]
        letters = np.array([len(caption.text) for caption in ad.captions])[:, None]
        signals = self.lenses and Signals.of(ad, self.lenses, _spread(letters, shown, len(ad.picture)))
        for start, end in pairwise(self._edges(ad)):
            near = joints[(start - before <= joints) & (joints <= end + after)]
            lattice = Lattice.over(near, self.config.bmn.longest_clips)
            captions = [
                at for at, clips in enumerate(shown) if clips.stop > near[0] and clips.start < near[-1]
            ]
            no_cues = np.zeros((len(near), 0)), np.zeros((len(lattice.first), 0))
            yield Excerpt(
                lattice,
                [track[near[0] : near[-1]] for track in tracks],
                self._text(ad, captions),
                *(cues_of(signals, lattice) if signals else no_cues),
            )

    def _text(self, ad: AdFeatures, captions: list[int]) -> Floats | Ints:
        distinct = {ad.captions[at].text: at for at in captions}
        if self.bert:
            return self.bert.tokens(" ".join(distinct))
        return ad.text[list(distinct.values())[:_MOST_CAPTIONS]]


def _spread(values: Floats, shown: list[slice], clip_count: int) -> Floats:
    """For each clip, the sum of the values of the captions shown during it."""
    sums = np.zeros((clip_count, values.shape[1]), np.float32)
    for value, clips in zip(values, shown, strict=True):
        sums[clips] += value
    return sums
