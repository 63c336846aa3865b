"""Speech as it was heard, before the screen has mended its spelling."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import regex

from adsray.core.results import Caption

UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}ー、。，！？]"
"""A character of a script that puts no spaces between words."""
_JOINT = regex.compile(rf"(?<={UNSPACED}[,.!?]?)\n|\n(?={UNSPACED})")


class HeardWord(NamedTuple):
    start_s: float
    end_s: float
    text: str
    """With its punctuation. In Chinese it is a character or a few."""
    probability: float


@dataclass(frozen=True)
class Transcript:
    language: str | None
    sentences: list[list[HeardWord]]

    def __len__(self) -> int:
        return len(self.sentences)

    def as_captions(self) -> list[Caption]:
        """The sentences, for what reads text."""
        return [
            Caption(start_s=words[0].start_s, end_s=words[-1].end_s, text=join_words(w.text for w in words))
            for words in self.sentences
        ]


def join_words(words: Iterable[str]) -> str:
    return _JOINT.sub("", "\n".join(words)).replace("\n", " ")
