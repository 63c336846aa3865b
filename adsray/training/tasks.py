"""The two things that adsray learns, behind the one interface that training and sweeps use."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

from adsray.core.errors import UsageError
from adsray.core.learning import Fit
from adsray.core.results import Scene
from adsray.core.time import Span
from adsray.features.prompts import prompt_embedder
from adsray.interest.rater import Rater
from adsray.labels import PredictedScene
from adsray.metrics import score_structure, spearman
from adsray.model.model import Model
from adsray.structure.structurer import Structurer
from adsray.training.config import Config
from adsray.training.dataset import Dataset

Predictions = dict[str, list[Any]]
Scores = dict[str, Any]
Predict = Callable[[Config], Predictions]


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
    part: ClassVar[str] = "structure"
    metrics: ClassVar[tuple[str, ...]] = ("map", "boundary_f1", "auc", "auc_f1")

    @property
    def videos(self) -> list[str]:
        return list(self.dataset.tiled)

    def train(self, videos: Sequence[str], config: Config, seed: int, fit: Fit) -> Structurer:
        data = self.dataset
        ads = [(data.ads[video], data.tiled[video]) for video in videos]
        embed = prompt_embedder(data.recipe, ads[0][0].picture.shape[1])
        return Structurer.train(
            ads, data.labels.tags, config.structure, seed=seed, fit=fit, embed_prompts=embed
        )

    def hold_out(self, trained: Structurer, videos: Sequence[str]) -> Predict:
        evidence = {video: trained.examine(self.dataset.ads[video]) for video in videos}
        return lambda config: {
            video: trained.decide(each, config.structure.decoding) for video, each in evidence.items()
        }

    def score(self, predictions: Mapping[str, Sequence[Scene]]) -> Scores:
        truth = {video: self.dataset.labels.scenes[video] for video in predictions}
        predicted = {video: list(map(PredictedScene.of, scenes)) for video, scenes in predictions.items()}
        return score_structure(truth, predicted).model_dump()


@dataclass(frozen=True)
class InterestTask:
    dataset: Dataset
    part: ClassVar[str] = "interest"
    metrics: ClassVar[tuple[str, ...]] = ("spearman",)

    @property
    def videos(self) -> list[str]:
        return list(self.dataset.labels.ratings)

    def train(self, videos: Sequence[str], config: Config, seed: int, fit: Fit) -> Rater:
        ads = [(self.dataset.ads[video], self.spans(video), self.truth(video)) for video in videos]
        return Rater.train(ads, config.interest, seed=seed, fit=fit)

    def hold_out(self, trained: Rater, videos: Sequence[str]) -> Predict:
        rated = {video: trained.rate(self.dataset.ads[video], self.spans(video)).tolist() for video in videos}
        return lambda config: rated

    def score(self, predictions: Mapping[str, Sequence[float]]) -> Scores:
        truth = [score for video in predictions for score in self.truth(video)]
        return {"spearman": spearman(truth, [score for scores in predictions.values() for score in scores])}

    def spans(self, video: str) -> list[Span]:
        return [rating.span for rating in self.dataset.labels.ratings[video] if rating.span]

    def truth(self, video: str) -> list[float]:
        return [rating.score for rating in self.dataset.labels.ratings[video]]


def tasks_for(dataset: Dataset) -> list[Task]:
    tasks: list[Task] = [StructureTask(dataset), InterestTask(dataset)]
    return [task for task in tasks if task.videos]


def checked_metric(metric: str | None) -> str | None:
    if metric not in (None, *(known := StructureTask.metrics + InterestTask.metrics)):
        raise UsageError(f"{metric!r} is not a metric. There are: {', '.join(known)}")
    return metric


def train_model(dataset: Dataset, config: Config, seed: int, fit: Fit) -> Model:
    """Train every part that has labels, on all of them."""
    tasks = tasks_for(dataset)
    parts = {task.part: task.train(task.videos, config, seed, fit) for task in tasks}
    card = {"seed": seed, "trained_on_ads": {task.part: len(task.videos) for task in tasks}}
    return Model(dataset.recipe, card=card, **parts)
