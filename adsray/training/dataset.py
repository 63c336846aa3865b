"""Labels joined to the stored features of their ads."""

from collections.abc import Container, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any, Self

from adsray.core.errors import AdsrayError, UsageError, VideoError, bulleted
from adsray.core.progress import progress_bar, say
from adsray.core.storage import Address
from adsray.features.ad import AdFeatures
from adsray.features.recipe import Recipe
from adsray.features.store import PARALLEL_READS, Entry, Store
from adsray.labels import (
    LabelledScene,
    Rating,
    Tag,
    in_seconds,
    match_videos,
    read_descriptions,
    read_ratings,
    read_scenes,
    read_tags,
    tags_of,
    tile,
    with_own_files,
)
from adsray.labels.videos import descriptions_by_address
from adsray.media.inputs import Source


@dataclass(frozen=True)
class Labels:
    """Scenes and ratings, by the names that their files give the videos."""

    scenes: dict[str, list[LabelledScene]]
    ratings: dict[str, list[Rating]]
    tags: list[Tag]
    descriptions: dict[str, str]

    @classmethod
    def read(
        cls,
        labels: Address | None,
        interest: Address | None = None,
        tags: Address | None = None,
        descriptions: Address | None = None,
    ) -> Self:
        if labels is None and interest is None:
            raise UsageError("there is nothing to learn from: give --labels, --interest or both")
        if labels is None and tags is not None:
            raise UsageError("--tags lists the tags of --labels, which is not given")
        scenes = read_scenes(labels) if labels else {}
        return cls(
            scenes,
            read_ratings(interest) if interest else {},
            tags_of(scenes, read_tags(tags) if tags else None),
            read_descriptions(descriptions) if descriptions else {},
        )

    def renamed(self, videos: Mapping[str, str]) -> tuple[Self, dict[str, str], list[str]]:
        """Meet the videos, given as names by address.

        Returns the labels under one name for each ad, each such name's address, and who is absent.
        """
        ratings = with_own_files(self.ratings, videos)
        with_scenes, with_ratings = match_videos(self.scenes, videos), match_videos(ratings, videos)
        name_at = {address: name for name, address in [*with_ratings.items(), *with_scenes.items()]}
        described = descriptions_by_address(self.descriptions, videos)
        found = replace(
            self,
            scenes={name: self.scenes[name] for name in with_scenes},
            ratings={name_at[address]: ratings[name] for name, address in with_ratings.items()},
            descriptions={name: described.get(address, "") for address, name in name_at.items()},
        )
        absent = (self.scenes.keys() - with_scenes.keys()) | (ratings.keys() - with_ratings.keys())
        addresses = dict(sorted((name, address) for address, name in name_at.items()))
        return found, addresses, [f"{name}: no such video" for name in sorted(absent)]

    def check_all_are_among(self, sources: Iterable[Source]) -> None:
        *_, absent = self.renamed({source.address: source.name for source in sources})
        report_unusable(absent, skip=False)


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
        found, addresses, absent = labels.renamed({address: e.name for address, e in by_address.items()})
        labelled = {name: by_address[address] for name, address in addresses.items()}
        ads, failed = _read_features(store, labelled, recipe)
        report_unusable(failed + absent, skip=skip_missing)
        ads = {name: replace(ad, description=found.descriptions[name]) for name, ad in ads.items()}
        scenes = {name: found.scenes[name] for name in ads if name in found.scenes}
        ratings = {name: found.ratings[name] for name in ads if name in found.ratings}
        if (labels.scenes and not scenes) or (labels.ratings and not ratings):
            raise AdsrayError("none of the labelled ads is left to train on")
        tiled, ratings = _fit_to_videos(scenes, ratings, ads)
        usable = replace(found, scenes=scenes, ratings=ratings)
        return cls(recipe, {name: labelled[name] for name in ads}, ads, usable, tiled)

    def only(self, videos: Container[str]) -> Self:
        def kept(by_video: dict[str, Any]) -> dict[str, Any]:
            return {video: each for video, each in by_video.items() if video in videos}

        labels = replace(self.labels, scenes=kept(self.labels.scenes), ratings=kept(self.labels.ratings))
        return replace(
            self, entries=kept(self.entries), ads=kept(self.ads), labels=labels, tiled=kept(self.tiled)
        )


def _read_features(
    store: Store, entries: dict[str, Entry], recipe: Recipe
) -> tuple[dict[str, AdFeatures], list[str]]:
    ads, problems = {}, []
    with ThreadPoolExecutor(PARALLEL_READS) as pool:
        reads = {name: pool.submit(store.features, entry, recipe) for name, entry in entries.items()}
        for name, read in progress_bar("Reading features", reads.items()):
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


def report_unusable(problems: Sequence[str], *, skip: bool) -> None:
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
        try:
            spanned[name] = in_seconds(rated, ads[name].timeline)
        except AdsrayError as error:
            problems.append(f"--interest, {name}: {error}")
    if problems:
        raise AdsrayError(f"some labels do not fit their videos:{bulleted(problems)}")
    return tiled, spanned
