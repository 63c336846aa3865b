"""From a video's sound to sentences. Whisper hears only the stretches with a voice, joined end to end."""

from collections import Counter
from collections.abc import Iterator, Sequence
from importlib.metadata import distribution
from itertools import pairwise
from pathlib import Path

import ctranslate2
import numpy as np
import regex
from numpy.typing import NDArray

from adsray.core.arrays import Floats, Ints
from adsray.core.transcript import HeardWord, Transcript
from adsray.features.extractors.speech.whisper import Whisper, load_ctranslate2
from adsray.features.runtime import Runtime
from adsray.features.runtime.hub import made_once
from adsray.media.types import SAMPLE_RATE

Mask = NDArray[np.bool_]

_CHUNK = 512
"""The samples that Silero judges at a time. Every count below is of such chunks."""
_CHUNK_S = _CHUNK / SAMPLE_RATE
_VOICE_STARTS, _VOICE_GOES_ON = 0.5, 0.2
_SHORTEST_VOICE = 6
_MARGIN = 16
"""Kept on both sides of a voice, since music hides its start and its end from Silero."""
_MISSED_VOICE = 32
"""With this much voice after its last word, Whisper has stopped early, and is given the rest."""
_MOST_ATTEMPTS = 3
_SURE_LANGUAGE = 0.9
_CLEAR_VOICE = 0.6
_GIBBERISH, _GUESS, _DOUBTFUL = 0.35, 0.02, 0.45
"""The least mean probability of words: in a window, in a sentence with a clear voice, and in any other."""
_TRANSLATED = 0.7
_ENGLISH = regex.compile(r"(?i:the|you|your|this|that|what|have|and|with|don't|it's|i'm)\b")
_SHORTEST_WORD_S = 0.04
_CLEAR_SPEECH = 100
"""So much of a clear voice is somebody speaking, even if no word can be made out."""
_PAUSE_S = 1.0
_LONGEST_SENTENCE_S = 8.0
_SENTENCE_END = regex.compile(r"(?<!\b(?:Mrs?|Ms|Dr|St|vs|\p{Lu}))\.\p{P}*$|[!?。！？।؟…]\p{P}*$")


class Transcriber:
    def __init__(self, source: str, language: str | None, runtime: Runtime) -> None:
        self._language, self._run = language, runtime.run
        self._whisper = Whisper(source, runtime)
        self._silero = load_ctranslate2(
            ctranslate2.models.SileroVAD,
            str(_silero_folder()),
            inter_threads=runtime.threads,
            intra_threads=1,
        )

    def __call__(self, sound: Floats) -> Transcript:
        if not sound.any():
            return Transcript(None, [])
        end_s = len(sound) / SAMPLE_RATE
        sound = np.pad(sound / np.abs(sound).max(), (0, -len(sound) % _CHUNK))
        chunks, voice = sound.reshape(-1, _CHUNK), self._run(self._silero.predict, sound)
        voiced = _voiced(voice)
        windows = list(_windows(voice, voiced, int(self._whisper.window_s / _CHUNK_S)))
        encoded = [self._whisper.encode(chunks[window].ravel()) for window in windows]
        guesses = [{self._language: 1.0} if self._language else self._whisper.languages(e) for e in encoded]
        votes: Counter[str] = Counter()
        for window, guess in zip(windows, guesses, strict=True):
            votes.update({code: share * voiced[window].sum() for code, share in guess.items()})
        sentences, spoken = [], Counter[str]()
        for window, states, guess in zip(windows, encoded, guesses, strict=True):
            usual = votes.most_common(1)[0][0]
            language = next((code for code, share in guess.items() if share > _SURE_LANGUAGE), usual)
            for sentence in self._sentences(chunks, voice, voiced, window, states, language):
                sentences.append([_within(word, end_s) for word in sentence])
                spoken[language] += len(sentence)
        if not spoken and (voice[voiced] > 0.9).sum() < _CLEAR_SPEECH:
            return Transcript(None, [])
        return Transcript((spoken or votes).most_common(1)[0][0], sentences)

    def _sentences(
        self, chunks: Floats, voice: Floats, voiced: Mask, window: Ints, states: Floats, language: str
    ) -> Iterator[list[HeardWord]]:
        """`window` has the numbers of the chunks that `states` encode."""
        for attempt in range(_MOST_ATTEMPTS):
            states = self._whisper.encode(chunks[window].ravel()) if attempt else states
            words = self._whisper.words(states, language, len(window) * _CHUNK_S)
            if not words or _is_gibberish(words, language):
                return
            placed = _closed_up([_placed(word, window, voiced) for word in words])
            yield from (sentence for sentence in split_sentences(placed) if _is_spoken(sentence, voice))
            heard = int(words[-1].end_s / _CHUNK_S) + 1
            window = window[heard:]
            if heard < _MARGIN or voiced[window].sum() < _MISSED_VOICE:
                return


def _voiced(voice: Floats) -> Mask:
    """Whether each chunk is in a run that is likely a voice throughout, and surely one somewhere."""
    voiced = np.zeros(len(voice), bool)
    for start, end in np.flatnonzero(np.diff(voice > _VOICE_GOES_ON, prepend=0, append=0)).reshape(-1, 2):
        voiced[start:end] = end - start >= _SHORTEST_VOICE and voice[start:end].max() > _VOICE_STARTS
    return voiced


def _windows(voice: Floats, voiced: Mask, most: int) -> Iterator[Ints]:
    """The chunks near a voice, in runs of at most `most` that end where a voice is least likely."""
    kept = np.flatnonzero(_sums_around(voiced, _MARGIN))
    likelihood = _sums_around(voice, 4)
    while len(kept) > most:
        earliest = min(2 * most // 3, len(kept) // 2)
        latest = min(most, len(kept) - most // 6)  # A window of a word or two is heard badly.
        cut = earliest + int(likelihood[kept[earliest:latest]].argmin())
        yield kept[:cut]
        kept = kept[cut:]
    if len(kept):
        yield kept


def _sums_around(values: Floats | Mask, reach: int) -> Floats:
    return np.convolve(values, np.ones(2 * reach + 1))[reach:-reach]


def _placed(word: HeardWord, window: Ints, voiced: Mask) -> HeardWord:
    """On the video's clock. Alignment gives a word the pause before it, which is taken off."""
    first = min(round(word.start_s / _CHUNK_S), len(window) - 1)
    own = window[first : max(round(word.end_s / _CHUNK_S), first + 1)]
    if len(sounding := own[voiced[own]]):
        runs = np.split(sounding, np.flatnonzero(np.diff(sounding) > _SHORTEST_VOICE) + 1)
        own = max(reversed(runs), key=len)
    end = own[-1] + (round(word.end_s / _CHUNK_S) > first)
    return word._replace(start_s=own[0] * _CHUNK_S, end_s=end * _CHUNK_S)


def _closed_up(words: list[HeardWord]) -> list[HeardWord]:
    """A sentence's first word is often aligned with the sound before a pause. It belongs after that."""
    for at, (word, after) in enumerate(pairwise(words)):
        opens = at == 0 or _SENTENCE_END.search(words[at - 1].text)
        if opens and word.text[-1].isalnum() and after.start_s - word.end_s > _PAUSE_S / 2:
            length_s = min(word.end_s - word.start_s, _SHORTEST_WORD_S * (len(word.text) + 1))
            words[at] = word._replace(start_s=after.start_s - length_s, end_s=after.start_s)
    return words


def split_sentences(words: Sequence[HeardWord]) -> Iterator[list[HeardWord]]:
    """At full stops and long pauses. What is still too long is split at a comma or a shorter pause."""
    if len(words) > 1:
        pauses_s = np.array([after.start_s - word.end_s for word, after in pairwise(words)])
        ends = [bool(_SENTENCE_END.search(word.text)) for word in words[:-1]] | (pauses_s > _PAUSE_S)
        if ends.any() or words[-1].end_s - words[0].start_s > _LONGEST_SENTENCE_S:
            commas = np.array([not word.text[-1].isalnum() for word in words[:-1]])
            off_centre = np.abs(np.linspace(-0.5, 0.5, len(pauses_s)))
            cut = 1 + int((ends if ends.any() else commas + pauses_s - off_centre).argmax())
            yield from split_sentences(words[:cut])
            yield from split_sentences(words[cut:])
            return
    yield list(words)


def _is_gibberish(words: Sequence[HeardWord], language: str) -> bool:
    """In a language that it hardly knows, Whisper writes nonsense, or makes up an English version."""
    english = np.mean([bool(_ENGLISH.match(word.text)) for word in words])
    return _probability(words) < (_GIBBERISH if language == "en" or english < 0.2 else _TRANSLATED)


def _is_spoken(sentence: Sequence[HeardWord], voice: Floats) -> bool:
    """What Whisper makes up is improbable, lies where there is little voice, or has no time to be said in."""
    start_s, end_s = sentence[0].start_s, sentence[-1].end_s
    is_clear = voice[round(start_s / _CHUNK_S) : round(end_s / _CHUNK_S) + 1].mean() >= _CLEAR_VOICE
    has_time = end_s - start_s >= _SHORTEST_WORD_S * (len(sentence) + 1)
    return has_time and _probability(sentence) >= (_GUESS if is_clear else _DOUBTFUL)


def _probability(words: Sequence[HeardWord]) -> float:
    return sum(word.probability for word in words) / len(words)


def _within(word: HeardWord, end_s: float) -> HeardWord:
    start_s, end_s = (round(float(min(time_s, end_s)), 3) for time_s in word[:2])
    return HeardWord(start_s, end_s, word.text, round(word.probability, 3))


def _silero_folder() -> Path:
    """Its package only supplies the weights: importing it would load PyTorch."""
    package = distribution("silero-vad")
    weights = str(package.locate_file("silero_vad/data/silero_vad_16k.safetensors"))
    return made_once(
        f"ctranslate2/silero-{package.version}-{ctranslate2.__version__}",
        lambda folder: ctranslate2.converters.SileroVADConverter(weights).convert(str(folder), force=True),
    )
