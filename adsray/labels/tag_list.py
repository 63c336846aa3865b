"""Tag lists: a tag a line, with or without an id and a description."""

import re
from collections import Counter

from adsray.core.errors import AdsrayError
from adsray.core.storage import Address
from adsray.labels.files import at, decode, looks_like_json, read_file
from adsray.labels.sheets import Cell, Line, is_comment, is_workbook, read_sheets, text_lines, trim
from adsray.labels.tags import tag_key, tidy_tag
from adsray.labels.types import Tag

MAX_TAGS = 100_000

_NAME_HEADINGS = {"name", "tag", "tags", "tagname", "label", "labels", "labelname", "标签"}
_DESCRIPTION_HEADINGS = {"description", "desc", "definition", "meaning", "prompt", "描述"}
_HEADINGS = {*_NAME_HEADINGS, *_DESCRIPTION_HEADINGS, "id", "tagid", "labelid", "index"}

_COLUMN_SEPARATORS = (",", ";", "|", "，")
_PROSE_SEPARATOR = re.compile(r"[：=]|: | [-\u2013\u2014] ")
_ANY_SEPARATOR = re.compile(f"[{''.join(_COLUMN_SEPARATORS)}]|{_PROSE_SEPARATOR.pattern}")
_BULLET = re.compile(r"^([-*•]|\d+[.)]) +")
_HOW_TO_WRITE = "Write one tag a line, with a tab before its id or description"


def read_tags(address: Address) -> list[Tag]:
    """The tags in the file's order. Their ids are passed over, since adsray knows a tag by its name."""
    content = read_file(address)
    tags: dict[str, Tag] = {}
    with at(address):
        lines = _workbook_lines(content) if is_workbook(content) else _split(decode(content))
        for number, tag in _tags([line for line in lines if not is_comment(line[1])]):
            if not tag.name:
                raise AdsrayError(f"line {number}: the tag's name is missing")
            if tags.setdefault(tag_key(tag.name), tag).description != tag.description:
                raise AdsrayError(f"line {number}: {tag.name!r} is listed twice, with different descriptions")
        if not tags:
            raise AdsrayError("lists no tags")
    return list(tags.values())


def _workbook_lines(content: bytes) -> list[Line]:
    sheets = {sheet.name: lines for sheet in read_sheets(content) if (lines := list(sheet.lines))}
    named = [lines for name, lines in sheets.items() if tag_key(name) == "tags"] or list(sheets.values())
    if len(named) > 1:
        raise AdsrayError("has several sheets. Name the one with the tag list 'tags'")
    return named[0] if named else []


def _split(text: str) -> list[Line]:
    if looks_like_json(text):
        raise AdsrayError(f"is JSON, not a tag list. {_HOW_TO_WRITE}")
    if text.count("\n") > MAX_TAGS:
        raise AdsrayError(f"has more lines than the limit for a tag list, {MAX_TAGS}")
    untrimmed = list(enumerate(text.splitlines(), 1))
    numbered = ((n, trim(line)) for n, line in untrimmed)
    lines = {
        n: _BULLET.sub("", line)
        for n, line in numbered
        if line and not line.startswith(("# ", "```", "sep="))
    }
    if any("\t" in line for line in lines.values()):
        return [(n, [_unquoted(cell) for cell in line.split("\t")]) for n, line in untrimmed if n in lines]
    firsts = Counter(match[0] for match in map(_ANY_SEPARATOR.search, lines.values()) if match)
    separator = max(firsts, key=firsts.__getitem__, default="")
    if separator in _COLUMN_SEPARATORS:
        rows = [row for row in text_lines(text, separator) if row[0] in lines]
        _check_columns(rows, separator)
        return rows
    if len(lines) > 1 and _end_in_ids(list(lines.values())):
        return [(n, [*line.rsplit(maxsplit=1)]) for n, line in lines.items()]
    return [(n, [*_PROSE_SEPARATOR.split(line, maxsplit=1)]) for n, line in lines.items()]


def _unquoted(cell: str) -> str:
    """Excel puts some cells in quotes, while a typed description may just begin with one."""
    return re.sub(r'^"((?:[^"]|"")*)"$', lambda match: match[1].replace('""', '"'), trim(cell))


def _check_columns(rows: list[Line], separator: str) -> None:
    """Commas that do not make columns could be in a name, before a description or between tags."""
    if _header_place(rows) is not None or (len(rows) > 1 and all(len(cells) > 1 for _, cells in rows)):
        return
    for number, cells in rows:
        if len(_words(cells)) > 1:
            raise AdsrayError(f"line {number}: it is unclear what {separator!r} separates. {_HOW_TO_WRITE}")


def _end_in_ids(lines: list[str]) -> bool:
    """Whether the tabs before the ids have turned into spaces."""
    ends = {line.rpartition(" ")[2] for line in lines}
    names = {line.rpartition(" ")[0] for line in lines} - {""}
    counted = ends in ({str(first + n) for n in range(len(lines))} for first in (0, 1))
    return counted and len(names) == len(lines)


def _header_place(lines: list[Line]) -> int | None:
    for place, (_, cells) in enumerate(lines):
        keys = [tag_key(str(cell)) for cell in cells if cell != ""]
        known = _HEADINGS.intersection(keys)
        if known & _NAME_HEADINGS and (len(known) > 1 or (place == 0 and len(keys) == 1)):
            return place
    return None


def _tags(lines: list[Line]) -> list[tuple[int, Tag]]:
    if (place := _header_place(lines)) is not None:
        return [(number, _headed_tag(lines[place][1], cells)) for number, cells in lines[place + 1 :]]
    _check_for_titles(lines)
    tags = []
    for number, cells in lines:
        name, *description = _words(cells) or [str(cells[0])]
        tags.append((number, Tag(tidy_tag(name), ", ".join(description))))
    return tags


def _check_for_titles(lines: list[Line]) -> None:
    """Without a header, a title or a footer would pass for a tag."""
    alone = [number for number, cells in lines if sum(cell != "" for cell in cells) == 1]
    full = [(number, cells) for number, cells in lines if sum(cell != "" for cell in cells) > 1]
    if not (alone and full):
        return
    all_ids = all(len(_words(cells)) == 1 for _, cells in full)
    if all_ids or alone[-1] < full[0][0] - 1:
        raise AdsrayError(
            f"line {alone[0]}: has no {'id' if all_ids else 'description'}, unlike the other tags. "
            "Give it one or, if it is not a tag, start it with '# '"
        )


def _headed_tag(header: list[Cell], cells: list[Cell]) -> Tag:
    headings = [tag_key(str(heading)) for heading in header]
    headings += headings[-1:] * (len(cells) - len(header))  # A description with commas and no quotes.
    named = [(heading, str(cell)) for heading, cell in zip(headings, cells, strict=False) if cell != ""]
    name = next((cell for heading, cell in named if heading in _NAME_HEADINGS), "")
    return Tag(tidy_tag(name), ", ".join(cell for heading, cell in named if heading in _DESCRIPTION_HEADINGS))


def _words(cells: list[Cell]) -> list[str]:
    """The cells that are not ids."""
    return [trim(str(cell)) for cell in cells if not re.fullmatch(r"(\d+([.,]0+)?)?", trim(str(cell)))]
