"""Mends the spelling of speech by the screen and the user's brands.

Whisper writes a name as it sounds. A heard word only ever gives way to a name that sounds like it,
so nothing unspoken gets in, and the punctuation stays Whisper's.
"""

import functools
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import regex
from anyascii import anyascii

from adsray.analysis.chinese import mend_chinese
from adsray.core.results import Caption, Sentence, Word
from adsray.core.transcript import UNSPACED, HeardWord, Transcript, join_words

_MOST_WORDS = 3
_ORDINARY_FROM = 3.0
"""On the Zipf scale, where 3 is once in a million words and 0 is unknown."""
_SURE, _GUESSED = 0.6, 0.35
"""Whisper's probability of a word."""
_PROMINENT = 4
"""The support of a name that is shown for three seconds, or a few times."""
_NEAR, _LIKE, _FAR = 0.1, 0.2, 0.3
"""Distances between sounds, as shares of a name's length."""
_LETTER = rf"(?:(?!{UNSPACED})[\p{{L}}\p{{M}}\p{{N}}])"
_SHOWN_WORD = regex.compile(rf"[#@]?{_LETTER}+(?:['\u2019&*-]{_LETTER}+)*(?:\.(?=\p{{L}}))?")
_LATIN = regex.compile(r"\p{Latin}")
_HEARD_WORD = regex.compile(
    r"(\W*(?:\w+\.(?=\w+\.\w\w))?)(.*?)((?:['\u2019]s|\.[a-z]{2,3})?\W*)", regex.DOTALL
)
"""What stands before a name, the name, and what follows it. It may be inside a web address."""
_POSSESSIVE, _DOMAIN = regex.compile(r"^['\u2019]s"), regex.compile(r"\.[a-z]")
_SPELLINGS = [
    (regex.compile(pattern), sound)
    for pattern, sound in {
        "ph": "f",
        "t?s?ch|sh|dg": "j",
        "c(?=[eiy])|z": "s",
        "qu|c|q": "k",
        "x": "ks",
        "y|e[ea]|ie": "i",
        "o[ou]": "u",
        "w": "v",
        r"(?<=.)h|(?<=..[^aeiou])e$": "",
        r"(.)\1+": r"\1",
    }.items()
]
_CLOSE_SOUNDS = str.maketrans("eioubdgvmr", "aaaaptkfnl")
_NO_VOWELS = str.maketrans("", "", "a")


class _Name(NamedTuple):
    text: str
    frequency: float
    """That of its rarest word."""
    support: float
    """How often and how long it is shown."""
    is_given: bool = False
    is_run_together: bool = False
    """As in a hashtag or a web address, which say nothing of spaces and capitals."""


def sentences_of(speech: Transcript, captions: Sequence[Caption], brands: Sequence[str]) -> list[Sentence]:
    sentences = speech.sentences
    if speech.language in ("zh", "yue"):
        sentences = mend_chinese(sentences, [caption.text for caption in captions], brands)
    if sentences and (captions or brands):
        sentences = list(map(_Speller(speech.language or "en", captions, brands).mend, sentences))
    return [
        Sentence(
            start_s=words[0].start_s,
            end_s=words[-1].end_s,
            text=join_words(word.text for word in words),
            words=[Word(**word._asdict()) for word in words],
        )
        for words in sentences
    ]


class _Speller:
    def __init__(self, language: str, captions: Sequence[Caption], brands: Sequence[str]) -> None:
        self._frequency = functools.cache(functools.partial(_frequency, language))
        given = [name for name in brands if not regex.search(UNSPACED, name)]
        self._names = dict(self._shown(captions))
        self._names |= {_letters(name): _Name(name, self._frequency(name), 1e6, True) for name in given}
        self._listed = [name for letters, name in self._names.items() if len(letters) > 2]
        self._sounds = [_sounds(name.text) for name in self._listed]

    def mend(self, words: Sequence[HeardWord]) -> list[HeardWord]:
        parts = [_HEARD_WORD.fullmatch(word.text).groups() for word in words]
        heard = {
            (first, last): " ".join(core for _, core, _ in parts[first:last])
            for first in range(len(words))
            for last in range(first + 1, min(first + _MOST_WORDS, len(words)) + 1)
            if not any(parts[at][2] or parts[at + 1][0] for at in range(first, last - 1))
        }
        heard = {span: text for span, text in heard.items() if not regex.search(UNSPACED, text)}
        if not (heard and self._listed):
            return list(words)
        matches, settled = [], set[int]()
        # In "Acme's" the s may be the name's, misheard.
        endings = {span: "s" * bool(_POSSESSIVE.match(parts[span[1] - 1][2])) for span in heard}
        bare, ended = (
            _distances([_sounds(text + endings[span] * more) for span, text in heard.items()], self._sounds)
            for more in (0, 1)
        )
        distances = dict(zip(heard, np.minimum(bare, ended), strict=True))
        for (first, last), text in heard.items():
            row = distances[first, last]
            # A name takes in no word that it does not need.
            shorter = np.minimum(*(distances.get(span, 1) for span in [(first + 1, last), (first, last - 1)]))
            near = {
                self._listed[at]: float(row[at]) for at in np.flatnonzero((row <= _FAR) & (row < shorter))
            }
            probability = min(word.probability for word in words[first:last])
            is_address = bool(_DOMAIN.match(parts[last - 1][2]))
            if found := self._best(text.capitalize() if is_address else text, probability, first == 0, near):
                name, distance = found
                worth = len(_letters(name.text or text)) * (1 - 3 * distance)
                matches.append((not name.is_given, -worth, last - first, first, last, name))
        mended = [[word] for word in words]
        for *_, first, last, name in sorted(matches):
            if settled.isdisjoint(range(first, last)):
                settled.update(range(first, last))
                if not name.text:
                    continue
                text, after = _written(name, heard[first, last]), parts[last - 1][2]
                if text != heard[first, last] and text.endswith("s") and not heard[first, last].endswith("s"):
                    after = _POSSESSIVE.sub("", after)
                if _DOMAIN.match(after):
                    text = text.partition(".")[0].replace(" ", "")
                    text = text.lower() if heard[first, last].islower() else text
                mended[first:last] = [_retimed(parts[first][0] + text + after, words[first:last])]
                mended[first + 1 : first + 1] = [[]] * (last - first - 1)
        return [word for each in mended for word in each]

    def _best(
        self, heard: str, probability: float, opens: bool, near: dict[_Name, float]
    ) -> tuple[_Name, float] | None:
        """The name that stands for these words, and its distance. It has no text if they are right."""
        if not near:
            return None
        frequency, as_heard = self._frequency(heard), self._names.get(_letters(heard))
        # Any word has a capital when it opens a sentence, and in German any noun.
        is_name = all(word[:1].isupper() for word in heard.split()) and not (opens and frequency > 4.5)
        # A known word that is on screen too was heard right.
        shown = {
            _letters(word)
            for word in heard.split()
            if _letters(word) in self._names and self._frequency(word)
        }
        fitting = [
            name
            for name, distance in near.items()
            if name is not as_heard
            and distance <= _tolerance(name, heard, frequency, probability, is_name)
            and (name.is_given or shown.issubset(map(_letters, name.text.split())))
            and not (as_heard and as_heard.support >= name.support / 2)
        ]
        if fitting:
            # Of a name's readings, the right one is shown most, and may be a known word.
            def worth(name: _Name) -> float:
                return name.support * (1 + name.frequency) * 0.01 ** near[name]

            best = max(fitting, key=worth)
            if best is max((name for name in near if _sounds(name.text) == _sounds(best.text)), key=worth):
                return best, near[best]
        if as_heard and _is_respelled(as_heard, heard, frequency, is_name):
            return as_heard, 0
        return (as_heard._replace(text=""), 0) if as_heard else None

    def _shown(self, captions: Sequence[Caption]) -> Iterator[tuple[str, _Name]]:
        """Each run of a few words by its letters, in the form in which it is shown most."""
        forms: dict[str, Counter[tuple[str, bool]]] = defaultdict(Counter)
        for caption in captions:
            words = _SHOWN_WORD.findall(caption.text)
            for first in range(len(words)):
                for last in range(first + 1, min(first + _MOST_WORDS, len(words)) + 1):
                    text = (marked := " ".join(words[first:last])).strip("#@.")
                    if not regex.search(r"[#@.]", text):
                        forms[_letters(text)][text, text != marked] += 1 + caption.span.duration_s  # type: ignore[assignment]
        for letters, seen in forms.items():
            # Reading drops spaces more often than it adds them.
            text, marked_up = max(
                seen, key=lambda form: (not form[1], seen[form] * len(form[0].split()) ** 2)
            )
            yield letters, _Name(text, self._frequency(text), seen.total(), is_run_together=marked_up)


def _tolerance(name: _Name, heard: str, frequency: float, probability: float, is_name: bool) -> float:
    """How far the name may sound from what was heard, and still be what was said."""
    ours, theirs = _letters(heard), _letters(name.text)
    is_ordinary, is_sure = frequency >= _ORDINARY_FROM, probability >= _SURE
    if regex.findall(r"\d", ours) != regex.findall(r"\d", theirs) or len(ours) < 3:
        return -1
    if is_ordinary and is_sure and not is_name:
        return -1
    if theirs in ours or ours in theirs:  # It is inflected, cut off on screen, or has a word more.
        return 0 if len(heard.split()) >= len(name.text.split()) and name.is_given else -1
    if name.is_given:
        return _FAR if not is_ordinary or (is_name and not is_sure) else _NEAR
    if bool(_LATIN.search(heard)) != bool(_LATIN.search(name.text)):
        return -1
    if len(ours) > len(theirs) + 2 or (is_ordinary and name.support < _PROMINENT):
        return -1
    is_brand_like = name.support >= _PROMINENT and 0 < name.frequency < _ORDINARY_FROM + 0.5
    if is_brand_like and probability < _GUESSED and (not is_ordinary or not heard.islower()):
        return _FAR
    if not (is_name or name.frequency < _ORDINARY_FROM or frequency == 0):
        return -1
    if frequency == 0:
        return _LIKE if is_name or not is_sure else -1
    # Both may be right, or the screen may be misread. A name that nobody knows has to be shown for long.
    if name.frequency > frequency + 1 or (name.frequency == 0 and (is_sure or name.support < _PROMINENT)):
        return -1
    if is_ordinary and name.frequency >= _ORDINARY_FROM + 0.5:
        return -1
    return _LIKE if is_name and not (is_sure or is_ordinary) else _NEAR


def _is_respelled(name: _Name, heard: str, frequency: float, is_name: bool) -> bool:
    """Whether words with the very letters of a name also take its capitals and spaces."""
    is_joined = len(heard.split()) > len(name.text.split())
    if name.is_given:
        return is_name or min(frequency, name.frequency if is_joined else frequency) < _ORDINARY_FROM
    if is_name and heard.isascii() and not name.text.isascii() and name.support >= _PROMINENT:
        return True  # It has accents.
    if name.is_run_together or name.frequency >= _ORDINARY_FROM + 1 or not heard.replace(" ", "").isalpha():
        return False
    has_inner_capital = bool(regex.fullmatch(r"\p{Lu}\p{Ll}+\p{Lu}\p{Ll}+", name.text))
    if is_joined:
        is_rare = 0 < name.frequency < _ORDINARY_FROM
        return (is_rare and name.support >= _PROMINENT) or (has_inner_capital and (is_name or is_rare))
    return has_inner_capital or (frequency == 0 and len(heard.split()) < len(name.text.split()))


def _written(name: _Name, heard: str) -> str:
    """A screen's all-capitals or all-small letters are its style, and no part of the name."""
    if name.is_given or name.text == heard or not (name.text.isupper() or name.text.islower()):
        return name.text
    if len(heard) == len(name.text) and _letters(heard) == _letters(name.text):
        return "".join(b.upper() if a.isupper() else b.lower() for a, b in zip(heard, name.text, strict=True))
    if heard.isupper():
        return name.text.upper()
    is_common = heard.islower() and (
        name.frequency >= _ORDINARY_FROM or name.support < _PROMINENT or " " in name.text
    )
    return " ".join(word.lower() if is_common else word.capitalize() for word in name.text.split())


def _retimed(text: str, heard: Sequence[HeardWord]) -> list[HeardWord]:
    texts = text.split()
    if len(texts) == len(heard):
        return [word._replace(text=each) for word, each in zip(heard, texts, strict=True)]
    edges_s = np.linspace(heard[0].start_s, heard[-1].end_s, len(texts) + 1).tolist()
    return [HeardWord(edges_s[at], edges_s[at + 1], each, 1) for at, each in enumerate(texts)]


def _frequency(language: str, text: str) -> float:
    """Of the rarest word, in its language or in English, from which every language's ads borrow."""
    codes = _listed_languages().intersection(["en", language]) - {"zh", "ja", "ko"}
    words = regex.findall(r"[\w']+", text.casefold().replace("\u2019", "'"))
    shares = (max(_word_list(code).get(word, 1e-9) for code in codes) for word in words)
    return round(9 + float(np.log10(min(shares, default=1))), 2)


@functools.cache
def _listed_languages() -> set[str]:
    import wordfreq

    return set(wordfreq.available_languages())


def _word_list(language: str) -> dict[str, float]:
    import wordfreq

    return wordfreq.get_frequency_dict(language)


def _letters(text: str) -> str:
    return regex.sub(r"[^a-z0-9]", "", anyascii(text).lower())


@functools.lru_cache(maxsize=4096)
def _sounds(text: str) -> tuple[str, str, str]:
    """Spelled as it sounds; then with close sounds as one; then without vowels."""
    sound = _letters(text)
    for pattern, replacement in _SPELLINGS:
        sound = pattern.sub(replacement, sound)
    coarse = sound.translate(_CLOSE_SOUNDS)
    return sound, coarse, coarse.translate(_NO_VOWELS)


def _distances(heard: Sequence[Sequence[str]], names: Sequence[Sequence[str]]) -> np.ndarray:
    """[heard, names]. Another vowel or a close consonant is a third of an edit."""
    from rapidfuzz.distance import Levenshtein
    from rapidfuzz.process import cdist

    pairs = zip(zip(*heard, strict=True), zip(*names, strict=True), strict=True)
    edits = np.mean([cdist(ours, theirs, scorer=Levenshtein.distance) for ours, theirs in pairs], axis=0)
    return edits / np.array([max(len(sounds[0]), 1) for sounds in names])
