"""Labels joined to the stored features of their ads."""

from collections.abc import Container, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Self

from adsray.core.errors import AdsrayError, UsageError, VideoError, bulleted
from adsray.core.progress import say
from adsray.core.storage import Address
from adsray.core.time import Span
from adsray.features.ad import AdFeatures
from adsray.features.recipe import Recipe
from adsray.features.store import PARALLEL_READS, Entry, Store
from adsray.labels import (
    LabelledScene,
    Rating,
    Tag,
    match_videos,
    read_ratings,
    read_scenes,
    read_tags,
    tags_of,
    tile,
)
from adsray.labels.tiling import MAX_OVERLAP_S
from adsray.media.inputs import Source


@dataclass(frozen=True)
class Labels:
    """Scenes and ratings, by the names that their files give the videos."""

    scenes: dict[str, list[LabelledScene]]
    ratings: dict[str, list[Rating]]
    tags: list[Tag]

    @classmethod
    def read(cls, labels: Address | None, interest: Address | None, tags: Address | None) -> Self:
        if labels is None and interest is None:
            raise UsageError("there is nothing to learn from: give --labels, --interest or both")
        if labels is None and tags is not None:
            raise UsageError("--tags lists the tags of --labels, which is not given")
        scenes = read_scenes(labels) if labels else {}
        ratings = read_ratings(interest) if interest else {}
        return cls(scenes, ratings, tags_of(scenes, read_tags(tags) if tags else None))

    def check_all_are_among(self, sources: Iterable[Source]) -> None:
        names = {source.address: source.name for source in sources}
        _report_unusable(
            self.absent(match_videos(self.scenes, names) | match_videos(self.ratings, names)), skip=False
        )

    def absent(self, found: Container[str]) -> list[str]:
        return [f"{name}: no such video" for name in self.scenes | self.ratings if name not in found]


@dataclass(frozen=True)
class Dataset:
    """Every mapping is by one name for each ad: the one that its labels use."""

    recipe: Recipe
    entries: dict[str, Entry]
    ads: dict[str, AdFeatures]
    labels: Labels
    """As written, to score against. Each rating has its span."""
    tiled: dict[str, list[LabelledScene]]
    """The scenes with small gaps and overlaps closed, to train on."""

    @classmethod
    def load(
        cls, labels: Labels, store: Store, entries: Iterable[Entry], recipe: Recipe, *, skip_missing: bool
    ) -> Self:
        by_address = {entry.address: entry for entry in entries}
        stored_names = {address: entry.name for address, entry in by_address.items()}
        with_scenes = match_videos(labels.scenes, stored_names)
        with_ratings = match_videos(labels.ratings, stored_names)
        name_at = {address: name for name, address in [*with_ratings.items(), *with_scenes.items()]}
        labelled = {
            name_at[address]: by_address[address] for address in sorted(name_at, key=name_at.__getitem__)
        }

        ads, problems = _read_features(store, labelled, recipe)
        _report_unusable(problems + labels.absent(with_scenes | with_ratings), skip=skip_missing)
        scenes = {name: labels.scenes[name] for name in ads if name in with_scenes}
        renamed = {name_at[address]: labels.ratings[name] for name, address in with_ratings.items()}
        ratings = {name: renamed[name] for name in ads if name in renamed}
        if (labels.scenes and not scenes) or (labels.ratings and not ratings):
            raise AdsrayError("none of the labelled ads is left to train on")
        tiled, ratings = _fit_to_videos(scenes, ratings, ads)
        return cls(
            recipe, {name: labelled[name] for name in ads}, ads, Labels(scenes, ratings, labels.tags), tiled
        )


def _read_features(
    store: Store, entries: dict[str, Entry], recipe: Recipe
) -> tuple[dict[str, AdFeatures], list[str]]:
    ads, problems = {}, []
    with ThreadPoolExecutor(PARALLEL_READS) as pool:
        reads = {name: pool.submit(store.features, entry, recipe) for name, entry in entries.items()}
        for name, read in reads.items():
            try:
                ads[name] = read.result()
            except VideoError as error:
                problems.append(f"{name}: {error}")
    examples = {(ad.picture.shape[1], ad.sound.shape[1]): name for name, ad in ads.items()}
    if len(examples) > 1:
        widths = [
            f"{name}: {picture} for pictures, {sound} for sound"
            for (picture, sound), name in examples.items()
        ]
        raise AdsrayError(f"the imported arrays differ in width:{bulleted(widths)}")
    return ads, problems


def _report_unusable(problems: Sequence[str], *, skip: bool) -> None:
    if problems and not skip:
        raise AdsrayError(
            f"these labelled ads cannot be used (--skip-missing goes on without them):{bulleted(problems)}"
        )
    if problems:
        say(f"Going on without these labelled ads:{bulleted(problems)}")


def _fit_to_videos(
    scenes: dict[str, list[LabelledScene]], ratings: dict[str, list[Rating]], ads: dict[str, AdFeatures]
) -> tuple[dict[str, list[LabelledScene]], dict[str, list[Rating]]]:
    tiled, spanned, problems = {}, {}, []
    for name, written in scenes.items():
        try:
            tiled[name] = tile(written, ads[name].timeline.duration_s)
        except AdsrayError as error:
            problems.append(f"--labels, {name}: {error}")
    for name, rated in ratings.items():
        end_s = ads[name].timeline.duration_s
        spanned[name] = [Rating(span or Span(0, end_s), score) for span, score in rated]
        problems += [
            f"--interest, {name}: {span.start_s:g} to {span.end_s:g} s goes past the end at {end_s:g} s"
            for span, _ in rated
            if span and (0 < span.start_s >= end_s or span.end_s > end_s + MAX_OVERLAP_S)
        ]
    if problems:
        raise AdsrayError(f"some labels do not fit their videos:{bulleted(problems)}")
    return tiled, spanned
