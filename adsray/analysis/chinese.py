"""Chinese speech in the screen's script, and with the screen's characters for the same syllables."""

import functools
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from itertools import accumulate, pairwise

import regex

from adsray.core.transcript import HeardWord

_HAN = regex.compile(r"\p{Han}+")
_SHORTEST_RUN = 3
"""Fewer syllables meet by chance, unless they are a whole name or a whole caption."""
_SURE = 0.9
_CLOSE_SOUNDS = regex.compile(r"(?<=^[zcs])h|(?<=[ei]n)g$")
"""What much of China does not tell apart."""


def mend_chinese(
    sentences: Sequence[Sequence[HeardWord]], captions: Sequence[str], brands: Sequence[str]
) -> list[list[HeardWord]]:
    shown = "".join(captions)
    traditional, simplified = (sum(map(str.__ne__, shown, _converted(shown, way))) for way in ("t2s", "s2t"))
    # A logo or a misreading may hold a traditional character or two.
    is_traditional = traditional > max(simplified, 1)
    phrases = dict.fromkeys(_HAN.findall(_converted(" ".join(captions), "t2s")), False)
    phrases |= dict.fromkeys(_HAN.findall(_converted(" ".join(brands), "t2s")), True)
    mended = []
    for words in sentences:
        text = _converted("".join(word.text for word in words), "t2s")
        text = _with_phrases(text, [word.probability for word in words for _ in word.text], phrases)
        text = _converted(text, "s2tw") if is_traditional else text
        edges = pairwise(accumulate((len(word.text) for word in words), initial=0))
        mended.append([word._replace(text=text[a:b]) for word, (a, b) in zip(words, edges, strict=True)])
    return mended


def _with_phrases(heard: str, probabilities: Sequence[float], phrases: dict[str, bool]) -> str:
    """`phrases` says of each whether it is a given brand. Where two fit, a brand or the longer wins."""
    syllables = _syllables(heard)
    matcher, matches = SequenceMatcher(None, b=syllables, autojunk=False), []
    for phrase, is_given in phrases.items():
        sounds = _syllables(phrase)
        whole = [at for at in range(len(heard)) if syllables[at : at + len(sounds)] == sounds]
        runs = [(0, at, len(phrase)) for at in whole if len(phrase) > 1]
        if not (runs or is_given):
            matcher.set_seq1(sounds)
            runs = [run for run in matcher.get_matching_blocks() if run.size >= _SHORTEST_RUN]
        for start, at, size in runs:
            text = phrase[start : start + size]
            # The screen may be misread too.
            is_sure = min(probabilities[at : at + size]) >= _SURE
            if text == heard[at : at + size] or not is_sure or (is_given and size >= _SHORTEST_RUN):
                matches.append((is_given, size, text == heard[at : at + size], at, text))
    for _, size, _, at, text in sorted(matches):
        heard = heard[:at] + text + heard[at + size :]
    return heard


@functools.lru_cache(maxsize=4096)
def _syllables(text: str) -> tuple[str, ...]:
    """One for each character, without its tone."""
    from pypinyin import lazy_pinyin

    return tuple(_CLOSE_SOUNDS.sub("", syllable) for syllable in lazy_pinyin(text, errors=list))  # type: ignore[arg-type]


def _converted(text: str, way: str) -> str:
    """Character for character, so that each keeps its time."""
    converted = _converter(way)(text)
    return converted if len(converted) == len(text) else text


@functools.cache
def _converter(way: str) -> Callable[[str], str]:
    from opencc import OpenCC

    return OpenCC(way).convert
