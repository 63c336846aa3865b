"""The verbs that use a model, and score what it says."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from adsray.api.inputs import Inputs, find_sources
from adsray.core.errors import UsageError
from adsray.core.results import Analysis, Failure
from adsray.core.storage import Address

if TYPE_CHECKING:
    from adsray.metrics import InterestScores, StructureScores


def analyze(
    inputs: Inputs = (), *, model: Address, store: Address | None = None, descriptions: Address | None = None
) -> list[Analysis | Failure]:
    """A result for each video or picture, without Ray. With a store and no inputs, for all that it has."""
    return list(analyze_lazily(inputs, model=model, store=store, descriptions=descriptions))


def analyze_lazily(
    inputs: Inputs = (), *, model: Address, store: Address | None = None, descriptions: Address | None = None
) -> Iterator[Analysis | Failure]:
    """As `analyze`, with each result given as soon as it is known."""
    from adsray.labels import read_descriptions
    from adsray.model.analyzer import analyze_sources, analyze_store
    from adsray.model.model import Model

    if not inputs and store is None:
        raise UsageError("there is nothing to analyze: give videos, a store or both")
    sources = find_sources(inputs) if inputs else []
    described = read_descriptions(descriptions) if descriptions else {}
    if store is None:
        return analyze_sources(sources, Model.load(model), described)
    return analyze_store(store, sources, Model.load(model), described)


def evaluate(
    truth: Address, predictions: Address, *, tags: Address | None = None, interest: bool = False
) -> StructureScores | InterestScores:
    """Score predictions against labelled scenes, or against ratings if that is what `truth` holds."""
    from adsray.labels import holds_ratings
    from adsray.metrics import evaluate_interest, evaluate_structure

    if not (interest or holds_ratings(truth)):
        return evaluate_structure(truth, predictions, tags)
    if tags:
        raise UsageError("--tags has no part in scoring interestingness")
    return evaluate_interest(truth, predictions)
