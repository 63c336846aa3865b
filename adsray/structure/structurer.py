"""A trained structuring model: how it is made, asked, extended and saved."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from adsray.core.arrays import Floats, Ints
from adsray.core.learning import Fit
from adsray.core.results import MAX_TAGS_PER_SCENE, Scene, TagScore
from adsray.features.ad import AdFeatures
from adsray.features.extractors.prompts import EmbedPrompts
from adsray.labels.types import Tag
from adsray.media.timeline import Timeline
from adsray.structure.batch import Batch, joined
from adsray.structure.bert import Bert
from adsray.structure.config import DecodingConfig, StructureConfig
from adsray.structure.excerpts import Reader, Windows, restrict
from adsray.structure.joints import cover
from adsray.structure.lattice import Lattice
from adsray.structure.learner import Learner, collate
from adsray.structure.lenses import Lenses
from adsray.structure.network import Network, Widths
from adsray.structure.preparation import LabelledAd, Read, Reading, ReadScenes, start_network
from adsray.structure.retrieval import Index
from adsray.structure.scoring import Odds
from adsray.structure.tagging import Tagged

_PROPOSALS_AT_ONCE = 16


class Evidence(NamedTuple):
    """What the network makes of an ad before any scene is chosen."""

    timeline: Timeline
    windows: Windows
    odds: Odds


@dataclass(frozen=True)
class Structurer:
    config: StructureConfig
    tags: list[Tag]
    reader: Reader
    network: Network
    index: Index

    @classmethod
    def train(
        cls,
        ads: Sequence[LabelledAd],
        tags: Sequence[Tag],
        config: StructureConfig,
        *,
        seed: int,
        fit: Fit,
        embed_prompts: EmbedPrompts | None,
        read: Read = Reading.of,
    ) -> Self:
        torch.manual_seed(seed)
        bert = Bert.pretrained(config.fusion.bert) if config.fusion.bert else None
        examples, scenes, lenses, directions = read(ads, tags, Reader(config, None, bert), embed_prompts)
        network = start_network(examples, config, directions, bert)
        fit(Learner(network, config, len(examples)), examples, collate, config.schedule, seed=seed)
        model = cls(config, list(tags), Reader(config, lenses, bert), network, Index())
        return replace(model, index=model._indexed(scenes))

    @torch.no_grad()
    def examine(self, ad: AdFeatures) -> Evidence:
        ad = restrict(ad, self.config.modalities)
        lattice = Lattice.over(self.reader.joints(ad), self.config.bmn.longest_clips)
        windows = self.reader.windows(ad, lattice.joints)
        boundaries, spans = [], []
        for excerpt, owned in windows:
            boundary_logits, span_logits, _ = self.network.match(self.network.encode(Batch.of([excerpt])))
            mine = np.isin(excerpt.lattice.joints, owned)
            boundaries.append(boundary_logits.numpy()[mine])
            spans.append(span_logits.numpy()[mine[excerpt.lattice.last]])
        odds = Odds.from_partitions if self.config.bmn.objective == "partition" else Odds.from_matching
        return Evidence(
            ad.timeline, windows, odds(lattice, np.concatenate(boundaries), np.concatenate(spans))
        )

    def decide(self, evidence: Evidence, decoding: DecodingConfig) -> list[Scene]:
        timeline, windows, odds = evidence
        clips, scores = odds.choose(decoding)
        tagged = self._tag(windows, clips)
        classified = tagged.tag_logits.sigmoid()
        tags = self.index.mix(tagged.vectors, classified, self.network.tagger.taught, decoding).numpy()
        overlap = tagged.overlap_logits.sigmoid().numpy()
        confidence = scores ** (1 - decoding.reranking) * overlap**decoding.reranking
        return [
            Scene(
                start_s=span.start_s, end_s=span.end_s, confidence=confidence[at], tags=self._best(tags[at])
            )
            for at, span in cover(clips, timeline, decoding.alignment)
        ]

    def scenes(self, ad: AdFeatures) -> list[Scene]:
        return self.decide(self.examine(ad), self.config.decoding)

    def with_scenes(self, ads: Sequence[LabelledAd], tags: Sequence[Tag]) -> Self:
        """The same network, which also retrieves from these scenes and knows these tags."""
        known = {tag.name for tag in self.tags}
        every = [*self.tags, *(tag for tag in tags if tag.name not in known)]
        added = self._indexed([ReadScenes.of(ad, every, self.reader) for ad in ads])
        return replace(self, tags=every, index=self.index.plus(added))

    @property
    def usual_picture(self) -> Floats:
        """The mean of the pictures that it was trained on, each as a unit vector."""
        return self.network.scale_clips.mean[: self.network.widths.tracks[0]].numpy()

    def state(self) -> tuple[dict[str, Tensor], dict[str, Any]]:
        """Tensors for safetensors and facts for JSON. Those named `index.*` may be left out."""
        lenses = self.reader.lenses._asdict() if self.reader.lenses else {}
        parts = {
            "network": self.network.state_dict(),
            "lenses": {name: torch.tensor(array) for name, array in lenses.items()},
            "index": self.index._asdict(),
        }
        tensors = {
            f"{part}.{name}": tensor.clone(memory_format=torch.contiguous_format)
            for part, named in parts.items()
            for name, tensor in named.items()
        }
        return tensors, {
            "config": self.config.model_dump(mode="json"),
            "tags": [list(tag) for tag in self.tags],
            "widths": self.network.widths._asdict(),
            "bert": self.reader.bert.facts() if self.reader.bert else None,
        }

    @classmethod
    def from_state(cls, tensors: dict[str, Tensor], facts: dict[str, Any]) -> Self:
        def part(prefix: str) -> dict[str, Tensor]:
            return {
                name.removeprefix(prefix): each for name, each in tensors.items() if name.startswith(prefix)
            }

        config = StructureConfig.model_validate(facts["config"])
        bert = Bert.untrained(facts["bert"]) if facts["bert"] else None
        network = Network(config, Widths(**facts["widths"]), bert)
        network.load_state_dict(part("network."))
        lenses = {name: tensor.numpy() for name, tensor in part("lenses.").items()}
        reader = Reader(config, Lenses(**lenses) if lenses else None, bert)
        return cls(
            config, [Tag(*tag) for tag in facts["tags"]], reader, network.eval(), Index(**part("index."))
        )

    def _indexed(self, ads: Sequence[ReadScenes]) -> Index:
        vectors = [self._tag(ad.windows, ad.clips).vectors for ad in ads]
        return Index(torch.cat(vectors), joined([ad.tags for ad in ads]).bool())

    @torch.no_grad()
    def _tag(self, windows: Windows, clips: Ints) -> Tagged:
        parts = []
        for excerpt, owned in windows:
            first, last = np.searchsorted(excerpt.lattice.joints, clips[np.isin(clips[:, 1], owned)]).T
            if len(first):
                encoded = self.network.encode(Batch.of([excerpt]))
                spans = torch.from_numpy(excerpt.lattice.index(first, last))
                parts += [self.network.tag(encoded, some) for some in spans.split(_PROPOSALS_AT_ONCE)]
        return Tagged._make(torch.cat(column) for column in zip(*parts, strict=True))

    def _best(self, scores: Floats) -> list[TagScore]:
        best = np.argsort(-scores, kind="stable")[:MAX_TAGS_PER_SCENE]
        return [TagScore(name=self.tags[tag].name, score=scores[tag]) for tag in best]
