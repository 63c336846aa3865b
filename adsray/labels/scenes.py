"""Labelled scenes, from the challenge's JSON, from Label Studio's export or from a table."""

import logging
import re
from collections import Counter, defaultdict

from adsray.core.errors import AdsrayError
from adsray.core.storage import Address
from adsray.core.time import Span
from adsray.labels.challenge import check_scene_count, parse_labels
from adsray.labels.files import at, decode, json_values, looks_like_json, read_file
from adsray.labels.label_studio import is_export, parse_export
from adsray.labels.sheets import is_workbook
from adsray.labels.table import VIDEO, Column, read_table
from adsray.labels.tags import NO_TAG, tag_key, tidy_tag
from adsray.labels.times import DURATION, END, FPS, START, spans_of
from adsray.labels.types import LabelledScene

TAGS = Column(
    "tags", "tag label labels scenetags scenelabels 标签", "category categories class classes", spreads=True
)

_NO_TAG = {"", "-", "\u2013", "\u2014", "n/a", "#n/a", "nan", "null", tag_key(NO_TAG)}

logger = logging.getLogger(__name__)


def read_scenes(address: Address) -> dict[str, list[LabelledScene]]:
    """Each video's scenes in order, with their times as written."""
    content = read_file(address)
    with at(address):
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
    return {video: _merged(scenes, spellings) for video, scenes in videos.items()}


def _parse(content: bytes) -> dict[str, list[LabelledScene]]:
    if not is_workbook(content) and looks_like_json(text := decode(content)):
        [(_, document), *others] = json_values(text)
        if others:
            raise AdsrayError(f"line {others[0][0]}: a second JSON document starts. Put all videos in one")
        return parse_export(document) if is_export(document) else parse_labels(document)
    videos: dict[str, list[LabelledScene]] = {}
    for row, video, span in spans_of(read_table(content, (VIDEO, START, TAGS), (END, DURATION, FPS))):
        if span is None:
            raise AdsrayError(f"{row.place}: the start and the end are missing")
        videos.setdefault(video, []).append(LabelledScene(span, _split_tags(str(row.get(TAGS)))))
    return videos


def _split_tags(cell: str) -> tuple[str, ...]:
    """Slashes and spaces separate nothing: tags have them in their names."""
    if cell.startswith("[") and cell.endswith("]"):  # A list, as pandas writes one.
        return tuple(re.findall(r"""[^\s,'"](?:[^,'"]|\b'\b)*""", cell[1:-1]))
    return tuple(re.split(r"[,;|\r\n\t，；、]", cell))


def _usual_spellings(videos: dict[str, list[LabelledScene]]) -> dict[str, str]:
    """For each spelling of a tag, the one that the file uses most."""
    uses = Counter(name for scenes in videos.values() for scene in scenes for name in scene.tags)
    tidy_uses: Counter[str] = Counter()
    for name, count in uses.items():
        tidy_uses[tidy_tag(name)] += count
    usual = {tag_key(name): name for name in sorted(tidy_uses, key=lambda name: (tidy_uses[name], name))}
    return {name: usual[tag_key(name)] for name in uses if tag_key(name) not in _NO_TAG}


def _merged(scenes: list[LabelledScene], spellings: dict[str, str]) -> list[LabelledScene]:
    """One scene for each span, since some tables take a row for each tag."""
    tags: dict[Span, list[str]] = defaultdict(list)
    for scene in scenes:
        tags[scene.span] += [spellings[name] for name in scene.tags if name in spellings]
    return [LabelledScene(span, tuple(dict.fromkeys(tags[span]))) for span in sorted(tags)]
