"""The two things that adsray learns, behind the one interface that training and sweeps use."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, ClassVar, Protocol

from adsray.core.errors import UsageError
from adsray.core.learning import Fit
from adsray.core.results import Scene
from adsray.core.time import Span
from adsray.features.extractors.prompts import EmbedPrompts, prompt_embedder
from adsray.interest.rater import Rater
from adsray.labels import PredictedScene, Tag
from adsray.metrics import score_interest, score_structure
from adsray.model.model import Model
from adsray.structure.excerpts import Reader
from adsray.structure.preparation import LabelledAd, Reading
from adsray.structure.structurer import Structurer
from adsray.training.config import Config
from adsray.training.dataset import Dataset, Labels

Predictions = dict[str, list[Any]]
Scores = dict[str, Any]

_MOST_ADS_KEPT_READ = 5000


class Predict(Protocol):
    def __call__(self, config: Config, every: int = 1) -> Predictions:
        """For the held-out ads, or every so many of them."""


class Task(Protocol):
    part: ClassVar[str]
    """Its section of the config, and its field of the model."""
    metrics: ClassVar[tuple[str, ...]]
    """What a sweep can maximise. The first is the default."""

    @property
    def videos(self) -> list[str]: ...

    def train(self, videos: Sequence[str], config: Config, seed: int, fit: Fit) -> Any: ...

    def hold_out(self, trained: Any, videos: Sequence[str]) -> Predict:
        """Run the network once. The result then predicts under any `decoding` settings."""

    def score(self, predictions: Mapping[str, Sequence[Any]]) -> Scores: ...


@dataclass(frozen=True)
class StructureTask:
    dataset: Dataset
    _readings: dict[tuple[tuple[str, ...], Hashable], Reading] = field(default_factory=dict, init=False)
    part: ClassVar[str] = "structure"
    metrics: ClassVar[tuple[str, ...]] = ("map", "boundary_f1", "auc", "auc_f1")

    @property
    def videos(self) -> list[str]:
        return list(self.dataset.tiled)

    def train(self, videos: Sequence[str], config: Config, seed: int, fit: Fit) -> Structurer:
        data = self.dataset
        ads = [(data.ads[video], data.tiled[video]) for video in videos]
        embed = prompt_embedder(data.recipe, ads[0][0].picture.shape[1])
        read = partial(self._read, tuple(videos))
        return Structurer.train(
            ads, data.labels.tags, config.structure, seed=seed, fit=fit, embed_prompts=embed, read=read
        )

    def _read(
        self,
        videos: tuple[str, ...],
        ads: Sequence[LabelledAd],
        tags: Sequence[Tag],
        reader: Reader,
        embed: EmbedPrompts | None,
    ) -> Reading:
        """The earliest readings stay, since every trial runs the first fold and few run the last."""
        key = videos, reader.settings
        reading = self._readings.get(key) or Reading.of(ads, tags, reader, embed)
        if len(ads) + sum(len(kept) for kept, _ in self._readings) <= _MOST_ADS_KEPT_READ:
            self._readings[key] = reading
        return reading

    def hold_out(self, trained: Structurer, videos: Sequence[str]) -> Predict:
        evidence = {video: trained.examine(self.dataset.ads[video]) for video in videos}
        return lambda config, every=1: {
            video: trained.decide(evidence[video], config.structure.decoding) for video in videos[::every]
        }

    def score(self, predictions: Mapping[str, Sequence[Scene]]) -> Scores:
        truth = {video: self.dataset.labels.scenes[video] for video in predictions}
        predicted = {video: list(map(PredictedScene.of, scenes)) for video, scenes in predictions.items()}
        return score_structure(truth, predicted).model_dump()


def tasks_for(dataset: Dataset) -> list[Task]:
    tasks: list[Task] = [StructureTask(dataset), InterestTask(dataset)]
    return [task for task in tasks if task.videos]


def checked_metric(metric: str | None, labels: Labels) -> str | None:
    known = StructureTask.metrics * bool(labels.scenes) + InterestTask.metrics * bool(labels.ratings)
    if metric not in (None, *known):
        raise UsageError(f"{metric!r} is not a metric for these labels. There are: {', '.join(known)}")
    return metric


def train_model(start: Model, dataset: Dataset, config: Config, seed: int, fit: Fit) -> Model:
    """Train every part that has labels, on all of them."""
    tasks = tasks_for(dataset)
    parts = {task.part: task.train(task.videos, config, seed, fit) for task in tasks}
    card = {"seed": seed, "trained_on_ads": {task.part: len(task.videos) for task in tasks}}
    return replace(start, card=start.card | card, **parts)


def score_model(model: Model, dataset: Dataset, config: Config) -> dict[str, Scores]:
    """For each part that these ads have labels for, their number and its scores on them."""
    return {
        task.part: {
            "ads": len(task.videos),
            **task.score(task.hold_out(getattr(model, task.part), task.videos)(config)),
        }
        for task in tasks_for(dataset)
    }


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

    def hold_out(self, trained: Rater, videos: Sequence[str]) -> Predict:
        rated = {video: trained.rate(self.dataset.ads[video], self.spans(video)).tolist() for video in videos}
        return lambda config, every=1: {video: rated[video] for video in videos[::every]}

    def score(self, predictions: Mapping[str, Sequence[float]]) -> Scores:
        """The names differ from `evaluate`'s, since in a sweep `map` is structuring's."""
        scores = score_interest(self.dataset.labels.ratings, predictions)
        return dict(zip(self.metrics, (scores.spearman, scores.map, scores.map_at_10), strict=True))

    def spans(self, video: str) -> list[Span]:
        return [span for span, _ in self.dataset.labels.ratings[video] if isinstance(span, Span)]

    def truth(self, video: str) -> list[float]:
        return [rating.score for rating in self.dataset.labels.ratings[video]]
