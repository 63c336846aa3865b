"""Finds the videos that a label file names, and reads the tables that list or describe them."""

import logging
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import TypeVar

from adsray.core.errors import AdsrayError, bulleted
from adsray.core.storage import Address
from adsray.labels.files import at, reading, trim
from adsray.labels.table import VIDEO, Column, Row, read_table

DESCRIPTION = Column("description", "descriptions summary synopsis storyline 描述 简介", "text")

Parts = tuple[str, ...]
T = TypeVar("T")

logger = logging.getLogger(__name__)


def read_by_video(address: Address, column: Column, parse: Callable[[Row], T]) -> dict[str, T]:
    """A table that says one thing of each video. An empty text says nothing."""
    values: dict[str, T] = {}
    with reading(address) as content:
        for row in read_table(content, [VIDEO] if column == VIDEO else [VIDEO, column]).rows:
            with at(row.place):
                video, value = str(row.need(VIDEO)), parse(row)
                if value != "" and values.setdefault(video, value) != value:
                    raise AdsrayError(f"an earlier row gives {video} another {column.name}. Keep one")
    return values


def read_video_list(address: Address) -> list[str]:
    return list(read_by_video(address, VIDEO, lambda row: None))


def read_descriptions(address: Address) -> dict[str, str]:
    return read_by_video(address, DESCRIPTION, lambda row: str(row.get(DESCRIPTION)))


def descriptions_by_address(descriptions: Mapping[str, str], videos: Mapping[str, str]) -> dict[str, str]:
    found = match_videos(descriptions, videos)
    if unused := [name for name in descriptions if name not in found]:
        logger.warning("These descriptions fit none of the videos:%s", bulleted(unused, most=5))
    return {address: descriptions[name] for name, address in found.items()}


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

    @cache
    def index(spell: Callable[[str], Parts], *, by_tail: bool) -> dict[Parts, list[str]]:
        """By the path below the INPUT, or by each end of the address."""
        addresses = defaultdict(list)
        for address, name in videos.items():
            for parts in _tails(spell(address)) if by_tail else [spell(name)]:
                addresses[parts].append(address)
        return addresses

    def find(name: str) -> list[str]:
        for spell in (_as_written, _any_case, _without_ending, _as_uploaded):
            # A wanted name keeps its ending, so that spot.mov never stands for spot.mp4.
            parts = _as_written(name) if spell is _as_written else _any_case(name)
            if addresses := index(spell, by_tail=False).get(parts) or index(spell, by_tail=True).get(parts):
                return addresses
        return []

    found = {name: find(name) for name in wanted}
    claimed = {addresses[0] for addresses in found.values() if len(addresses) == 1}
    moved = {}
    for name in (name for name in wanted if not found[name]):  # It may be a longer path to the same video.
        addresses = next(filter(None, map(index(_any_case, by_tail=False).get, _tails(_any_case(name)))), [])
        if addresses and addresses[0] not in claimed:
            moved[name] = addresses
    if moved:
        name, addresses = next(iter(moved.items()))
        logger.warning("Videos found in another folder: %d, such as %s at %s", len(moved), name, addresses[0])
    return {name: addresses for name, addresses in (found | moved).items() if addresses}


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
