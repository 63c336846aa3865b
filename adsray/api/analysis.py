"""The verbs that use a model, and score what it says."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import chain
from typing import TYPE_CHECKING, TypedDict, Unpack

from adsray.api.features import scheduler, uses_ray
from adsray.api.inputs import Inputs, find_sources, store_address
from adsray.core import storage
from adsray.core.errors import AdsrayError, UsageError
from adsray.core.outputs import Outputs
from adsray.core.progress import progress_bar
from adsray.core.results import Result
from adsray.core.storage import Address

if TYPE_CHECKING:
    from adsray.features.recipe import Recipe
    from adsray.labels import Tag
    from adsray.metrics import InterestScores, StructureScores
    from adsray.model.model import Model


class AnalysisOptions(TypedDict, total=False):
    """Each is the command-line option of the same name."""

    model: Address | None
    store: Address | None
    tags: Address | None
    descriptions: Address | None
    brands: Address | None
    speech: bool
    language: str | None


@dataclass(frozen=True)
class Results(Iterator[Result]):
    """Each is worked out when it is asked for."""

    _remaining: Iterator[Result]
    _videos: Sequence[str]
    _inputs: Sequence[Address]

    def __next__(self) -> Result:
        return next(self._remaining)

    def write(
        self, format: str | None, out: Address | None, overwrite: bool, on_result: Callable[[Result], None]
    ) -> None:
        from adsray.export.formats import write_results

        def announced() -> Iterator[Result]:
            for result in self:
                on_result(result)
                yield result

        write_results(announced(), format, out, Outputs("analyze", overwrite, self._inputs), self._videos)


def analyze(
    inputs: Inputs = (),
    *,
    format: str | None = None,
    out: Address | None = None,
    overwrite: bool = False,
    **options: Unpack[AnalysisOptions],
) -> list[Result]:
    """A result for each video or picture. With a store and no inputs, for all that it has.

    With `format` or `out`, they are also written as the command writes them.
    """
    results = analyze_lazily(inputs, **options)
    written: list[Result] = []
    if format or out:
        results.write(format, out, overwrite, written.append)
    return [*written, *results]


def analyze_lazily(
    inputs: Inputs = (),
    *,
    model: Address | None = None,
    store: Address | None = None,
    tags: Address | None = None,
    descriptions: Address | None = None,
    brands: Address | None = None,
    speech: bool = True,
    language: str | None = None,
) -> Results:
    """As `analyze`, with each result given as soon as it is known."""
    from adsray.features.pipeline import plan, run
    from adsray.features.store import BestEffortStore, Store
    from adsray.labels import read_descriptions, read_tags
    from adsray.labels.brands import Brands
    from adsray.labels.videos import descriptions_by_address
    from adsray.model.folder import files_of, recipe_in

    if not inputs and store is None:
        raise UsageError("there is nothing to analyze: give videos, a store or both")
    sources = find_sources(inputs) if inputs else []
    given = read_descriptions(descriptions) if descriptions else {}
    names = Brands.read(brands) if brands else Brands()
    recipe = recipe_in(model).with_speech(speech, language)
    load = cache(partial(_load, model, recipe, read_tags(tags) if tags else []))
    if tags:
        load()  # A model that cannot take them says so before any long work.
    if sources:
        recipe.check_it_can_read_videos()
    address = store_address(store)
    on_ray = uses_ray([address, *(source.address for source in sources)])
    opened = BestEffortStore(address) if sources and not on_ray else Store(address, create=bool(sources))
    stored = [] if sources else opened.videos()
    by_address = {each.address: each.name for each in sources or stored}
    described, branded = descriptions_by_address(given, by_address), names.by_address(by_address)

    def results() -> Iterator[Result]:
        tasks = plan(sources, opened, recipe) if sources else []
        with closing(run(tasks, opened, recipe, scheduler(on_ray, load), progress=on_ray)) as extracted:
            entries = chain(stored, extracted)
            if on_ray:
                from adsray.distributed.analyze import analyze_on_ray

                yield from analyze_on_ray(list(entries), opened, load(), described, branded)
            for entry in entries:
                from adsray.analysis.analyzer import analyze_entry  # Not before the decoders are at work.

                yield analyze_entry(
                    entry, opened, load(), described.get(entry.address, ""), branded[entry.address]
                )

    videos = sources or stored
    read = [
        *(video.address for video in videos),
        *files_of(model),
        *filter(None, [tags, descriptions, brands]),
    ]
    read += [storage.join(opened.address, name) for name in ("store.json", "index/", "features/")]
    shown = iter(progress_bar("Analyzing", results(), len(videos)))
    return Results(shown, [video.name for video in videos], read)


def evaluate(
    truth: Address, predictions: Address, *, tags: Address | None = None, interest: bool = False
) -> StructureScores | InterestScores:
    """Score predictions against labelled scenes, or against ratings if that is what `truth` holds."""
    from adsray.labels import holds_ratings
    from adsray.metrics import evaluate_interest, evaluate_structure

    def score(first: Address, second: Address) -> StructureScores | InterestScores:
        if not (interest or holds_ratings(first)):
            return evaluate_structure(first, second, tags)
        if tags:
            raise UsageError("--tags has no part in scoring interestingness")
        return evaluate_interest(first, second)

    try:
        return score(truth, predictions)
    except AdsrayError as error:
        try:
            score(predictions, truth)
        except AdsrayError:
            raise error from None
        raise UsageError(f"the arguments look swapped: the truth comes first. As given, {error}") from None


def _load(folder: Address | None, recipe: Recipe, tags: Sequence[Tag]) -> Model:
    from adsray.model.model import Model

    model = replace(Model.load(folder), recipe=recipe)
    return model.with_tags(tags) if tags else model
