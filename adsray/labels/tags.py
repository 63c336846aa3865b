"""When two spellings are one tag, and which tags a set of labels has."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import lru_cache

from adsray.core.errors import AdsrayError, bulleted
from adsray.labels.sheets import trim
from adsray.labels.types import LabelledScene, Tag

NO_TAG = "no tag"
"""Marks a scene without tags where a scene needs a label, as in Label Studio."""


def tidy_tag(name: str) -> str:
    return " ".join(trim(unicodedata.normalize("NFC", name)).split())


@lru_cache(maxsize=2**16)
def tag_key(name: str) -> str:
    """The same for spellings that differ only in letter case or in how their words are joined."""
    folded = unicodedata.normalize("NFKC", trim(name)).casefold()
    return re.sub(r"[\s_]|(?<=[^\W\d])-(?=[^\W\d])", "", folded)


def tags_of(labels: Mapping[str, Sequence[LabelledScene]], listed: Sequence[Tag] | None = None) -> list[Tag]:
    """The tags to train on: those listed, or else those used. They are spelled as the labels spell them."""
    first_use: dict[str, str] = {}
    for video, scenes in labels.items():
        for number, scene in enumerate(scenes, 1):
            for name in scene.tags:
                first_use.setdefault(name, f"{video}, scene {number}")
    used: dict[str, str] = {}
    for name, place in first_use.items():
        if (other := used.setdefault(tag_key(name), name)) != name:
            raise AdsrayError(f"one tag is spelled {other!r} ({first_use[other]}) and {name!r} ({place})")
    if listed is None:
        return [Tag(name) for name in sorted(first_use)]
    known = {tag_key(tag.name) for tag in listed}
    if unknown := [f"{name!r} ({first_use[name]})" for key, name in used.items() if key not in known]:
        raise AdsrayError(f"the labels use tags that are not in the tag list:{bulleted(unknown)}")
    return [tag._replace(name=used.get(tag_key(tag.name), tag.name)) for tag in listed]
