"""Labelled scenes, from the challenge's JSON, Label Studio's export or a table, and their tiling."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise

from adsray.core.errors import AdsrayError
from adsray.core.storage import Address
from adsray.core.time import Span
from adsray.labels.challenge import parse_labels
from adsray.labels.files import at, is_json, json_values, reading
from adsray.labels.label_studio import is_export, parse_export
from adsray.labels.table import VIDEO, Column, read_table
from adsray.labels.tags import NO_TAG, tag_key, tidy_tag
from adsray.labels.times import DURATION, END, FPS, START, spans_of
from adsray.labels.types import MAX_GAP_S, MAX_OVERLAP_S, LabelledScene, check_scene_count

TAGS = Column(
    "tags", "tag label labels scenetags scenelabels 标签", "category categories class classes", spreads=True
)

_NO_TAG = {"", "-", "\u2013", "\u2014", "n/a", "#n/a", "nan", "null", tag_key(NO_TAG)}

logger = logging.getLogger(__name__)


def read_scenes(address: Address) -> dict[str, list[LabelledScene]]:
    """Each video's scenes in order, with their times as written."""
    with reading(address) as content:
        videos = _parse(content)
        if not any(videos.values()):
            raise AdsrayError("holds no scenes")
        for video, scenes in videos.items():
            with at(video):
                check_scene_count(len(scenes))
    spellings = _usual_spellings(videos)
    if not spellings:
        logger.warning("%s: no scene has a tag", address)
    for name, usual in spellings.items():
        if tidy_tag(name) != usual:
            logger.warning("%s: the tag %r is read as %r", address, name, usual)
    videos = {video: _merged(scenes, spellings) for video, scenes in videos.items()}
    _warn_of_typos(address, videos)
    return videos


def _parse(content: bytes) -> dict[str, list[LabelledScene]]:
    if is_json(content):
        [(_, document), *others] = json_values(content)
        if isinstance(document, dict) and {"video", "scenes", "shots"} <= document.keys():
            raise AdsrayError("holds results, not labels. To correct results, write them with --format csv")
        if others:
            raise AdsrayError(f"line {others[0][0]}: a second JSON document starts. Put all videos in one")
        return parse_export(document) if is_export(document) else parse_labels(document)
    videos: dict[str, list[LabelledScene]] = {}
    for row, video, span in spans_of(read_table(content, (VIDEO, START, TAGS), (END, DURATION, FPS))):
        if span is None:
            raise AdsrayError(f"{row.place}: the start and the end are missing, or both 0")
        videos.setdefault(video, []).append(LabelledScene(span, _split_tags(str(row.get(TAGS)))))
    return videos


def _split_tags(cell: str) -> tuple[str, ...]:
    """Slashes and spaces separate nothing: tags have them in their names."""
    if cell.startswith("[") and cell.endswith("]"):  # A list, as pandas writes one.
        return tuple(re.findall(r"""[^\s,'"](?:[^,'"]|\b'\b)*""", cell[1:-1]))
    return tuple(re.split(r"[,;|\r\n\t，；、]", cell))


def _usual_spellings(videos: dict[str, list[LabelledScene]]) -> dict[str, str]:
    """For each spelling of a tag, the one that the file uses most."""
    names = [name for scenes in videos.values() for scene in scenes for name in scene.tags]
    uses = Counter(map(tidy_tag, names))
    usual = {tag_key(name): name for name in sorted(uses, key=lambda name: (uses[name], name))}
    return {name: usual[tag_key(name)] for name in names if tag_key(name) not in _NO_TAG}


def _merged(scenes: list[LabelledScene], spellings: dict[str, str]) -> list[LabelledScene]:
    """One scene for each span, since some tables take a row for each tag."""
    tags: dict[Span, list[str]] = defaultdict(list)
    for scene in scenes:
        tags[scene.span] += [spellings[name] for name in scene.tags if name in spellings]
    return [LabelledScene(span, tuple(dict.fromkeys(tags[span]))) for span in sorted(tags)]


def _warn_of_typos(address: Address, videos: dict[str, list[LabelledScene]]) -> None:
    """A rare tag that is one slip from a common one: less a letter each at most, the two are the same."""
    uses = Counter(name for scenes in videos.values() for scene in scenes for name in scene.tags)
    commonest: dict[str, str] = {}
    for name, count in uses.most_common():
        key = tag_key(name)
        if not (4 <= len(key) <= 100 and key.islower()):  # One character tells short or Chinese words apart.
            continue
        stems = [key, *(key[:n] + key[n + 1 :] for n, letter in enumerate(key) if letter.isalpha())]
        usual = max((commonest.setdefault(stem, name) for stem in stems), key=uses.__getitem__)
        if count**2 < uses[usual]:
            video = next(v for v, scenes in videos.items() if any(name in scene.tags for scene in scenes))
            logger.warning(
                "%s: %r (%s) is a tag of its own. Is it a slip for %r?", address, name, video, usual
            )


def tile(scenes: Sequence[LabelledScene], duration_s: float) -> list[LabelledScene]:
    """The same scenes from 0 to the video's end, meeting in the middle of each small gap or overlap."""
    if not scenes:
        raise AdsrayError("has no scenes")
    ordered = sorted(scenes)
    spans = [scene.span for scene in ordered]
    names = [f"scene {number} ({start:g} to {end:g} s)" for number, (start, end) in enumerate(spans, 1)]
    for name, span in zip(names, spans, strict=True):
        if span.start_s >= duration_s or round(span.end_s - duration_s, 3) > MAX_OVERLAP_S:
            raise AdsrayError(f"{name} goes past the video's end at {duration_s:g} s")

    _check_gap(spans[0].start_s, f"before {names[0]}")
    for (first, second), both in zip(pairwise(spans), map(" and ".join, pairwise(names)), strict=True):
        _check_gap(second.start_s - first.end_s, f"between {both}")
        if second.end_s <= first.end_s or second.start_s == first.start_s:
            raise AdsrayError(f"{both} lie one inside the other. Split the longer one")
        if (overlap_s := round(first.end_s - second.start_s, 3)) > MAX_OVERLAP_S:
            raise AdsrayError(f"{both} overlap by {overlap_s:g} s. Only up to {MAX_OVERLAP_S:g} s are closed")
    _check_gap(duration_s - spans[-1].end_s, f"between {names[-1]} and the video's end")

    joints = [(first.end_s + second.start_s) / 2 for first, second in pairwise(spans)]
    tiles = [Span(*ends) for ends in pairwise([0.0, *joints, duration_s])]
    if empty := [name for name, span in zip(names, tiles, strict=True) if span.duration_s <= 0]:
        raise AdsrayError(f"{empty[0]} has no time of its own")
    return [scene._replace(span=span) for scene, span in zip(ordered, tiles, strict=True)]


def _check_gap(gap_s: float, where: str) -> None:
    if round(gap_s, 3) > MAX_GAP_S:
        raise AdsrayError(
            f"{gap_s:g} s {where} belong to no scene. Gaps of up to {MAX_GAP_S:g} s are closed; "
            "make a longer one a scene, with or without tags"
        )
