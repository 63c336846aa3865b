"""Tag lists, when two spellings are one tag, and which tags a set of labels has."""

import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import takewhile

from adsray.core.errors import AdsrayError, bulleted
from adsray.core.storage import Address
from adsray.labels.files import WORKBOOK_STARTS, decode, is_json, reading, trim
from adsray.labels.table import Column, Line, has_columns, read_sheets, read_table, text_lines
from adsray.labels.types import LabelledScene, Tag

MAX_TAGS = 100_000
NO_TAG = "no tag"
"""Marks a scene without tags where a scene needs a label, as in Label Studio."""

_NAME = Column("name", "tag tags tagname label labels labelname 标签")
_DESCRIPTION = Column("description", "descriptions desc definition meaning prompt 描述")
_ID = Column("id", "tagid labelid index")
_NUMBER = re.compile(r"\d{1,9}([.,]0+)?")
_WORD = re.compile(r"[\u4e00-\u9fff]{1,2}|\w[^\s\u4e00-\u9fff]*")  # A Chinese word has about two characters.
_HOW_TO_WRITE = "Write one tag a line, with a tab before its id or description"
_ADD_A_HEADER = "Start with a header row that says which column is the `name` and which the `description`"

logger = logging.getLogger(__name__)


@lru_cache(maxsize=2**16)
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


def read_tags(address: Address) -> list[Tag]:
    """The tags in the file's order. Their ids are passed over, since adsray knows a tag by its name."""
    tags: dict[str, Tag] = {}
    with reading(address) as content:
        lines = _workbook_lines(content) if content.startswith(WORKBOOK_STARTS) else _text_lines(content)
        for number, name, description in _headed(lines) if _has_header(lines) else _unheaded(lines):
            if not name:
                raise AdsrayError(f"line {number}: the tag's name is missing")
            if tags.setdefault(tag_key(name), Tag(tidy_tag(name), description)).description != description:
                raise AdsrayError(f"line {number}: {name!r} is listed twice, with different descriptions")
        if not tags:
            raise AdsrayError("lists no tags")
    return list(tags.values())


def _workbook_lines(content: bytes) -> list[Line]:
    sheets = {sheet.name: lines for sheet in read_sheets(content) if (lines := list(sheet.lines))}
    named = [lines for name, lines in sheets.items() if tag_key(name) == "tags"] or list(sheets.values())
    if len(named) > 1:
        raise AdsrayError("has several sheets. Name the one with the tag list 'tags'")
    return named[0] if named else []


def _text_lines(content: bytes) -> list[Line]:
    if is_json(content):
        raise AdsrayError(f"is JSON, not a tag list. {_HOW_TO_WRITE}")
    text = decode(content)
    if text.count("\n") > MAX_TAGS:
        raise AdsrayError(f"has more lines than the limit for a tag list, {MAX_TAGS}")
    lines = {
        number: re.sub(r"^ *([-*•]|\d+[.)]) +(?=\w)", "", line)
        for number, line in enumerate(re.split(r"\r\n?|\n", text), 1)
        if trim(line) and not trim(line).startswith(("# ", "```", "sep="))
    }
    if any("\t" in trim(line) for line in lines.values()):
        return [(number, [_unquoted(cell) for cell in line.split("\t")]) for number, line in lines.items()]
    # Ids that follow a space count from 0 or 1, which names such as `over 18` do not.
    ends = [trim(line).rpartition(" ") for line in lines.values()]
    counts = ([str(first + n) for n in range(len(lines))] for first in (0, 1))
    if [end for *_, end in ends] in counts and len({name for name, *_ in ends} - {""}) == len(lines) > 1:
        return [(number, [trim(name), end]) for number, (name, _, end) in zip(lines, ends, strict=True)]
    firsts = (re.search(r"[,;|，：]|: | [-\u2013\u2014=] ", line) for line in lines.values())
    [(separator, uses)] = Counter(match[0] for match in firsts if match).most_common(1) or [(": ", 0)]
    if separator in ",;|，":
        rows = [row for row in text_lines(text, separator) if row[0] in lines]
        unclear = [number for number, cells in rows if len(_without_ids(cells)) > 1]
        if unclear and not _has_header(rows):
            if len(rows) == 1 or any(len(cells) == 1 for _, cells in rows):
                raise AdsrayError(
                    f"line {unclear[0]}: it is unclear what {separator!r} separates. {_HOW_TO_WRITE}"
                )
            logger.warning("In the tag list, what follows %r is read as a description", separator)
        return rows
    if separator.startswith(" "):
        if uses > max(len(lines) / 2, 1):
            raise AdsrayError(f"it is unclear whether {separator!r} is part of the names. {_HOW_TO_WRITE}")
        logger.warning("In the tag list, %r is read as part of a name. %s", separator, _HOW_TO_WRITE)
    return [(n, [*map(trim, re.split(r"：|: ", line, maxsplit=1))]) for n, line in lines.items()]


def _unquoted(cell: str) -> str:
    """Excel puts some cells in quotes, while a typed description may just begin with one."""
    if cell.startswith('"') and cell.count('"') % 2:
        raise AdsrayError(f"the quote in {cell!r} is not closed. Take line breaks and tabs out of that cell")
    return re.sub(r'^"((?:[^"]|"")*)"$', lambda match: match[1].replace('""', '"'), trim(cell))


def _has_header(lines: list[Line]) -> bool:
    return any(has_columns(lines, (_NAME, other)) for other in (_DESCRIPTION, _ID))


def _headed(lines: list[Line]) -> Iterator[tuple[int, str, str]]:
    second = _DESCRIPTION if has_columns(lines, (_NAME, _DESCRIPTION)) else _ID
    for row in read_table(lines, (_NAME, second)).rows:
        yield row.number, str(row.get(_NAME)), str(row.get(_DESCRIPTION))


def _unheaded(lines: list[Line]) -> list[tuple[int, str, str]]:
    """The name comes first, unless a column of ids that starts at 0 or 1 stands before it."""
    lines = [line for line in lines if set(line[1]) != {""}]
    margin = min((len([*takewhile(lambda cell: cell == "", cells)]) for _, cells in lines), default=0)
    rows = {n: [str(cells[margin]), *filter(None, map(str, cells[margin + 1 :]))] for n, cells in lines}
    full = {number: cells for number, cells in rows.items() if len(cells) > 1}
    firsts = [cells[0] for cells in full.values()]
    numbered = bool(full) and all(map(_NUMBER.fullmatch, firsts))
    skip = numbered and any(re.fullmatch(r"0*[01]([.,]0+)?", first) for first in firsts)
    if numbered and not skip and len(full) > 1:
        logger.warning("The tag list's numbers are read as names. If they are ids, head the columns id, name")
    tags = []
    for number, cells in rows.items():
        name, *rest = cells[skip and number in full :]
        description, *extra = _without_ids(rest) or [""]
        if extra:
            raise AdsrayError(f"line {number}: {extra[0]!r} stands in one column too many. {_ADD_A_HEADER}")
        tags.append((number, name, description))

    described = [(name, description) for _, name, description in tags if description]
    wordy = [name for name, text in described if len(_WORD.findall(name)) > max(len(_WORD.findall(text)), 2)]
    if len(wordy) > len(described) / 2:
        raise AdsrayError(f"{wordy[0]!r} looks like a description, but the name comes first. {_ADD_A_HEADER}")
    alone = [number for number in rows if number not in full]
    if full and alone and (not described or alone[-1] < min(full) - 1):  # A title or a footer.
        raise AdsrayError(
            f"line {alone[0]}: has no {'description' if described else 'id'}, unlike the other tags. "
            "Give it one or, if it is not a tag, start it with '# '"
        )
    if tags and has_columns([(1, [first := tags[0][1]])], (_NAME,)):
        is_heading = not full and tag_key(first) != "label"  # Ads show products' labels.
        logger.warning(
            "The tag list's first line, %r, is read as a %s", first, "heading" if is_heading else "tag"
        )
        return tags[is_heading:]
    return tags


def _without_ids(cells: Sequence[object]) -> list[str]:
    return [text for text in map(str, cells) if text and not _NUMBER.fullmatch(text)]
