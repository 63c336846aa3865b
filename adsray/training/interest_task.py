"""Interestingness, behind the interface that training and sweeps use."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from adsray.core.learning import Fit
from adsray.core.time import Span
from adsray.features.extractors.prompts import prompt_embedder
from adsray.interest.rater import Rater
from adsray.metrics import score_interest
from adsray.training.config import Config
from adsray.training.dataset import Dataset


@dataclass(frozen=True)
class InterestTask:
    dataset: Dataset
    part: ClassVar[str] = "interest"
    metrics: ClassVar[tuple[str, ...]] = ("spearman", "interest_map", "interest_map_at_10")

    @property
    def videos(self) -> list[str]:
        return list(self.dataset.labels.ratings)

    def train(self, videos: Sequence[str], config: Config, seed: int, fit: Fit) -> Rater:
        recipe = self.dataset.recipe
        ads = [(self.dataset.ads[video], self.spans(video), self.truth(video)) for video in videos]
        encoder = recipe.fused("picture")[0].name
        embed = prompt_embedder(recipe, ads[0][0].encoded[encoder].shape[1])
        return Rater.train(
            ads, config.interest, seed=seed, fit=fit, picture_encoder=encoder, embed_prompts=embed
        )

    def hold_out(self, trained: Rater, videos: Sequence[str]) -> Callable[..., dict[str, list[float]]]:
        rated = {video: trained.rate(self.dataset.ads[video], self.spans(video)).tolist() for video in videos}
        return lambda config, every=1: {video: rated[video] for video in videos[::every]}

    def score(self, predictions: Mapping[str, Sequence[float]]) -> dict[str, Any]:
        """The names differ from `evaluate`'s, since in a sweep `map` is structuring's."""
        scores = score_interest(self.dataset.labels.ratings, predictions)
        return dict(zip(self.metrics, (scores.spearman, scores.map, scores.map_at_10), strict=True))

    def spans(self, video: str) -> list[Span]:
        return [span for span, _ in self.dataset.labels.ratings[video] if isinstance(span, Span)]

    def truth(self, video: str) -> list[float]:
        return [rating.score for rating in self.dataset.labels.ratings[video]]
