"""A trained structuring model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from adsray.core.arrays import Floats
from adsray.core.learning import Fit
from adsray.core.results import MAX_TAGS_PER_SCENE, Scene, TagScore
from adsray.core.time import CLIP_S, Span, clips_of, split_at
from adsray.features.ad import AdFeatures
from adsray.labels.types import LabelledScene, Tag
from adsray.structure.config import DecodingConfig, StructureConfig
from adsray.structure.lattice import Lattice

LabelledAd = tuple[AdFeatures, Sequence[LabelledScene]]


def _pooled(ad: AdFeatures, spans: Sequence[Span]) -> Tensor:
    means = [ad.picture[clips_of(span, len(ad.picture))].astype(np.float32).mean(0) for span in spans]
    return F.normalize(torch.tensor(np.stack(means)))


def _cues(ad: AdFeatures) -> Tensor:
    picture = F.normalize(torch.tensor(ad.picture).float())
    sums = F.pad(picture.cumsum(0), (0, 0, 1, 0))
    joints = torch.arange(len(sums))
    columns = [1 / (1 + joints), 1 / (1 + joints.flip(0))]
    for reach in (1, 2, 4, 8, 16):
        before, after = sums[(joints - reach).clamp(min=0)], sums[(joints + reach).clamp(max=len(picture))]
        columns.append(5 * (0.8 - F.cosine_similarity(sums - before, after - sums)))
    return torch.stack(columns, 1)


def _scenes(ads: Sequence[LabelledAd], tags: Sequence[Tag]) -> tuple[Tensor, Tensor]:
    vectors = torch.cat([_pooled(ad, [scene.span for scene in scenes]) for ad, scenes in ads])
    labels = [[tag.name in scene.tags for tag in tags] for _, scenes in ads for scene in scenes]
    return vectors, torch.tensor(labels).float()


class Network(nn.Module):
    def __init__(self, config: StructureConfig, picture_width: int, tags: int) -> None:
        super().__init__()
        inner, outer = config.fusion.width, config.bmn.pem_width
        self.boundary = nn.Sequential(
            nn.Linear(7, inner), nn.GELU(), nn.Linear(inner, outer), nn.GELU(), nn.Linear(outer, 1)
        )
        self.classifier = nn.Linear(picture_width, tags)

    def forward(self, batch: list[Tensor]) -> Tensor:
        cues, boundaries, vectors, labels = batch
        loss = F.binary_cross_entropy_with_logits
        return loss(self.boundary(cues)[:, 0], boundaries) + loss(self.classifier(10 * vectors), labels)


@dataclass(frozen=True)
class Evidence:
    ad: AdFeatures
    boundary_logits: Floats


@dataclass(frozen=True)
class Structurer:
    config: StructureConfig
    tags: list[Tag]
    network: Network
    vectors: Tensor
    labels: Tensor

    @classmethod
    def train(
        cls,
        ads: Sequence[LabelledAd],
        tags: Sequence[Tag],
        config: StructureConfig,
        *,
        seed: int,
        fit: Fit,
        embed_prompts: Callable[[list[str]], Floats] | None,
    ) -> Self:
        torch.manual_seed(seed)
        network = Network(config, ads[0][0].picture.shape[1], len(tags))
        examples = []
        for ad, scenes in ads:
            boundaries = torch.zeros(len(ad.picture) + 1)
            boundaries[[round(scene.span.start_s / CLIP_S) for scene in scenes[1:]]] = 1
            examples.append((_cues(ad), boundaries, *_scenes([(ad, scenes)], tags)))

        def collate(chosen: list[Any], _: np.random.Generator) -> list[Tensor]:
            return [torch.cat(parts) for parts in zip(*chosen, strict=True)]

        fit(network, examples, collate, config.schedule, seed=seed)
        return cls(config, list(tags), network, *_scenes(ads, tags))

    @torch.no_grad()
    def examine(self, ad: AdFeatures) -> Evidence:
        return Evidence(ad, self.network.boundary(_cues(ad))[:, 0].numpy())

    @torch.no_grad()
    def decide(self, evidence: Evidence, decoding: DecodingConfig) -> list[Scene]:
        ad, logits = evidence.ad, evidence.boundary_logits
        lattice = Lattice.over(np.arange(len(logits)), round(self.config.bmn.longest_s / CLIP_S))
        chances, _ = lattice.marginals(logits[lattice.last])
        path = lattice.best_path(chances * (lattice.last - lattice.first) ** 0.5)
        spans = split_at(path[:-1] * CLIP_S, ad.timeline.duration_s)
        vectors = _pooled(ad, spans)
        nearest = (vectors @ self.vectors.T).topk(min(decoding.neighbours, len(self.vectors)))
        scores = self.labels[nearest.indices].mean(1)
        known = self.network.classifier.out_features
        classified = self.network.classifier(10 * vectors).sigmoid()
        scores[:, :known] = classified.lerp(scores[:, :known], decoding.retrieval_weight)
        return [
            Scene(
                start_s=span.start_s,
                end_s=span.end_s,
                confidence=chances[lattice.index(*ends)],
                tags=[
                    TagScore(name=self.tags[tag].name, score=row[tag].item())
                    for tag in row.argsort(descending=True)[:MAX_TAGS_PER_SCENE]
                ],
            )
            for span, ends, row in zip(spans, pairwise(path), scores, strict=True)
        ]

    def scenes(self, ad: AdFeatures) -> list[Scene]:
        return self.decide(self.examine(ad), self.config.decoding)

    def with_scenes(self, ads: Sequence[LabelledAd], tags: Sequence[Tag]) -> Self:
        known = {tag.name for tag in self.tags}
        every = [*self.tags, *(tag for tag in tags if tag.name not in known)]
        vectors, labels = _scenes(ads, every)
        labels = torch.cat([F.pad(self.labels, (0, len(every) - len(known))), labels])
        return replace(self, tags=every, vectors=torch.cat([self.vectors, vectors]), labels=labels)

    def state(self) -> tuple[dict[str, Tensor], dict[str, Any]]:
        tensors = {name: tensor.clone() for name, tensor in self.network.state_dict().items()}
        facts = {"config": self.config.model_dump(mode="json"), "tags": [list(tag) for tag in self.tags]}
        return {**tensors, "index.vectors": self.vectors, "index.labels": self.labels}, facts

    @classmethod
    def from_state(cls, tensors: dict[str, Tensor], facts: dict[str, Any]) -> Self:
        config = StructureConfig.model_validate(facts["config"])
        tags, picture_width = tensors["classifier.weight"].shape
        network = Network(config, picture_width, tags).eval()
        network.load_state_dict({name: tensors[name] for name in network.state_dict()})
        tag_list = [Tag(*tag) for tag in facts["tags"]]
        return cls(config, tag_list, network, tensors["index.vectors"], tensors["index.labels"])
