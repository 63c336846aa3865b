"""RAKE: Rapid Automatic Keyword Extraction (Rose, Engel, Cramer and Cowley)."""

import math
import unicodedata
from collections import Counter
from collections.abc import Iterator, Set
from itertools import groupby

import regex

Phrase = tuple[str, ...]

# Unlike `re`, `regex` counts the vowel signs of scripts such as Devanagari as parts of words.
_TOKEN = regex.compile(r"\w+(?:['-]\w+)*|[^\w ]")


def rake(text: str, stop_words: Set[str]) -> list[Phrase]:
    """The best phrases, best first: as many as a third of the distinct words.

    A word scores the mean length of the phrases that hold it, and a phrase the sum over its words.
    """
    phrases = list(_phrases(text, stop_words))
    frequency = Counter(word for phrase in phrases for word in phrase)
    degree: Counter[str] = Counter()
    for phrase in phrases:
        for word in phrase:
            degree[word] += len(phrase)
    scores = {phrase: sum(degree[word] / frequency[word] for word in phrase) for phrase in phrases}
    return sorted(scores, key=lambda phrase: -scores[phrase])[: math.ceil(len(frequency) / 3)]


def _phrases(text: str, stop_words: Set[str]) -> Iterator[Phrase]:
    """The runs of words between stop words, numbers, punctuation and line breaks."""
    plain = unicodedata.normalize("NFKC", text).lower().replace("\u2019", "'")
    for is_phrase, tokens in groupby(
        _TOKEN.findall(plain), lambda token: token[0].isalpha() and token not in stop_words
    ):
        if is_phrase:
            yield tuple(tokens)
