"""Finds the videos that a label file names."""

import logging
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property

from adsray.core.errors import AdsrayError, bulleted
from adsray.labels.sheets import trim

Parts = tuple[str, ...]


logger = logging.getLogger(__name__)


def match_videos(wanted: Iterable[str], videos: Mapping[str, str]) -> dict[str, str]:
    """The address of each wanted name that is found. `videos` gives each address's path below the INPUT."""
    found = _candidates(list(wanted), videos)
    if unclear := [f"{name}: {_some(addresses)}" for name, addresses in found.items() if len(addresses) > 1]:
        raise AdsrayError(f"these names fit more than one video; give more of their path:{bulleted(unclear)}")

    names_of = defaultdict(list)
    for name, [address] in found.items():
        names_of[address].append(name)
    if shared := [f"{address}: {_some(names)}" for address, names in names_of.items() if len(names) > 1]:
        raise AdsrayError(f"these videos go by more than one name; use one for each:{bulleted(shared)}")
    return {name: address for name, [address] in found.items()}


def _candidates(wanted: list[str], videos: Mapping[str, str]) -> dict[str, list[str]]:
    """The videos that fit each name in the strictest way that any does."""
    exact, any_case, no_ending, uploaded = (
        _Index(videos, spell) for spell in (_as_written, _any_case, _without_ending, _as_uploaded)
    )
    found = {}
    for name in wanted:
        # A wanted name keeps its ending, so that spot.mov never stands for spot.mp4.
        folded = _any_case(name)
        found[name] = (
            exact.find(_as_written(name))
            or any_case.find(folded)
            or no_ending.find(folded)
            or uploaded.find(folded)
        )

    claimed = {addresses[0] for addresses in found.values() if len(addresses) == 1}
    moved = {
        name: addresses
        for name in wanted
        if not found[name]
        and (addresses := any_case.find_moved(_any_case(name)))
        and addresses[0] not in claimed
    }
    if moved:
        name, addresses = next(iter(moved.items()))
        logger.warning("Videos found in another folder: %d, such as %s at %s", len(moved), name, addresses[0])
    return {name: addresses for name, addresses in (found | moved).items() if addresses}


class _Index:
    """Videos by path, under one way of spelling paths. Built when it is first asked."""

    def __init__(self, videos: Mapping[str, str], spell: Callable[[str], Parts]) -> None:
        self._videos = videos
        self._spell = spell

    @cached_property
    def _by_name(self) -> dict[Parts, list[str]]:
        index = defaultdict(list)
        for address, name in self._videos.items():
            index[self._spell(name)].append(address)
        return index

    @cached_property
    def _by_tail(self) -> dict[Parts, list[str]]:
        index = defaultdict(list)
        for address in self._videos:
            for tail in _tails(self._spell(address)):
                index[tail].append(address)
        return index

    def find(self, parts: Parts) -> list[str]:
        return self._by_name.get(parts) or self._by_tail.get(parts) or []

    def find_moved(self, parts: Parts) -> list[str]:
        """The videos whose whole path below the INPUT ends a longer name."""
        return next(filter(None, map(self._by_name.get, _tails(parts))), [])


def _tails(parts: Parts) -> list[Parts]:
    return [parts[start:] for start in range(len(parts))]


def _as_written(path: str) -> Parts:
    parts = re.split(r"[/\\]", unicodedata.normalize("NFC", trim(path)))
    return tuple(part for part in parts if part not in ("", ".", ".."))


def _any_case(path: str) -> Parts:
    return _as_written(path.casefold())


def _without_ending(path: str) -> Parts:
    return _any_case(re.sub(r"\.\w+$", "", path))


def _as_uploaded(path: str) -> Parts:
    """Label Studio puts underscores for an upload's spaces, and drops its punctuation."""
    return tuple(re.sub(r"[^-\w.]", "", part.replace(" ", "_")) for part in _any_case(path))


def _some(names: list[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
