"""How well text on screen is read, judged on a local store that `adsray extract` has filled."""

import argparse
import json
import re
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

NEAR_S = 2
Captions = list[dict[str, Any]]


def stored_captions(store: Path) -> dict[str, Captions]:
    """The latest version, by video. Read as Parquet, so that any release's store will do."""
    folder = max((store / "features").glob("captions-*"))
    return {
        row["name"]: [each for each in pq.read_table(file).to_pylist() if each["text"]]
        for index in sorted((store / "index").glob("*.parquet"))
        for row in pq.read_table(index).to_pylist()
        if (file := folder / f"{row['content']}.parquet").exists()
    }


def count_words(by_video: dict[str, Captions], truth: dict[str, list[str]]) -> None:
    """Case and punctuation are ignored. A word is whole only if the spaces around it were read too."""
    words = whole = spelled = 0
    for name, captions in by_video.items():
        lines = [_words(caption["text"]) for caption in captions]
        for word in (word for line in truth.get(name, []) for word in _words(line)):
            words += 1
            whole += any(word in line for line in lines)
            if any(word in "".join(line) for line in lines):
                spelled += 1
            else:
                print(f"{name}: missed {word}")
    print(f"{words} words: {spelled / words:.1%} read, {whole / words:.1%} with the spaces around them")


def count_pieces(by_video: dict[str, Captions]) -> None:
    """Counts a logo beside a line that names the brand too, though both are rightly there."""
    pieces = [
        any(_is_piece(caption, other) for other in captions)
        for captions in by_video.values()
        for caption in captions
    ]
    print(f"{len(pieces)} captions: {sum(pieces) / len(pieces):.1%} are in a longer one within {NEAR_S} s")


def _is_piece(caption: dict[str, Any], other: dict[str, Any]) -> bool:
    if max(caption["start_s"] - other["end_s"], other["start_s"] - caption["end_s"]) > NEAR_S:
        return False
    part, whole = ("".join(_words(each["text"])) for each in (caption, other))
    return part != whole and part in whole


def _words(line: str) -> list[str]:
    return re.findall(r"\w+", line.casefold())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store", type=Path)
    parser.add_argument("truth", type=Path, help='JSON: {"video": ["line"]}')
    given = parser.parse_args()
    stored = stored_captions(given.store)
    count_words(stored, json.loads(given.truth.read_bytes()))
    count_pieces(stored)
