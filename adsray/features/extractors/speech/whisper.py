"""Whisper, on one window of sound.

Its encoder runs like the other networks, which on a CPU takes a third of CTranslate2's time.
CTranslate2 decodes, and aligns the words.
"""

import ctypes
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
import regex
from tokenizers import Tokenizer

from adsray.core.arrays import Floats
from adsray.core.errors import AdsrayError
from adsray.core.transcript import UNSPACED, HeardWord
from adsray.features.extractors.sound import Mel
from adsray.features.runtime import Network, Runtime
from adsray.features.runtime.hub import load_pretrained, made_once, model_digest
from adsray.media.types import SAMPLE_RATE

_FRAME_S = 0.01
_STATE_S = 0.02
_BEAMS = 4
"""They cost two fifths more than one, since reading the weights is most of a step."""
_MOST_TOKENS = 224
_MOST_TOKENS_A_SECOND = 25
"""Fast speech, in a script that takes a token a byte. It bounds what a loop costs."""
_REFRAIN = regex.compile(r"(.{4}).*?\1.*?\1.*?\1|(.{10}).*?\2.*?\2", regex.DOTALL)
"""Beam search favours repeats, since they are probable. With these, the single best path is safer."""
_LOOP = regex.compile(r"(?|(.{4,24}?)\1{4}|(.{25,}?)\1{2})", regex.DOTALL)
"""A token a character. Ads repeat a slogan a few times too."""
_NEW_WORD = regex.compile(rf"\s|(?=\p{{L}}){UNSPACED}")
_ENDS_UNSPACED = regex.compile(rf"{UNSPACED}\p{{P}}*$")


def load_ctranslate2(model: Any, *arguments: Any, **options: Any) -> Any:
    """On a thread of its own, since it sets OpenMP's thread count for its caller, and so for PyTorch."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(model, *arguments, **options).result()


class Whisper:
    def __init__(self, source: str, runtime: Runtime) -> None:
        def build() -> Any:
            from adsray.features.extractors.networks import SpeechNetwork

            return SpeechNetwork(source)

        self._source, self._mel, self._run = source, Mel(source), runtime.run
        self.window_s = self._mel.samples / SAMPLE_RATE
        key = f"speech-{model_digest(source)[:16]}"
        example = np.zeros((1, *self._mel.shape), np.float32)
        self._encode = runtime.load_batched(Network(source, key, build, [example], allow_int8=True), 8)
        folder = made_once(f"ctranslate2/{key}-{ctranslate2.__version__}", self._convert)
        on_gpu = runtime.on_gpu and _has_cublas()
        try:
            self._decoder = load_ctranslate2(
                ctranslate2.models.Whisper,
                str(folder),
                "cuda" if on_gpu else "cpu",
                compute_type="auto" if on_gpu else "int8",
                inter_threads=runtime.threads,
                intra_threads=1,
            )
        except RuntimeError as error:
            advice = "Delete it, and adsray will make it again"
            raise AdsrayError(f"{folder} cannot be loaded ({error}). {advice}") from error
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))

    def encode(self, sound: Floats) -> Floats:
        """[1, states, width]. Padded to the whole window, as in training: without that, names suffer."""
        return self._encode([self._run(self._mel, sound)])

    def languages(self, states: Floats) -> dict[str, float]:
        """Each code's probability."""
        if not self._decoder.is_multilingual:
            return {"en": 1}
        [found] = self._run(self._decoder.detect_language, ctranslate2.StorageView.from_array(states))
        return {token.strip("<|>"): probability for token, probability in found}

    def words(self, states: Floats, language: str, length_s: float) -> list[HeardWord]:
        """Timed from the window's start. They may end before the speech does."""
        task = [language, "transcribe"] if self._decoder.is_multilingual else []
        *start, untimed = map(self._token, ["startoftranscript", *task, "notimestamps"])
        view = ctranslate2.StorageView.from_array(states)
        tokens = self._generate(view, [*start, untimed], length_s, _BEAMS)
        if _REFRAIN.search("".join(map(chr, tokens))):
            tokens = without_loop(self._generate(view, [*start, untimed], length_s, beams=1))
        if not tokens:
            return []
        [aligned] = self._run(self._decoder.align, view, start, [tokens], round(length_s / _FRAME_S))
        rows, times = np.array(aligned.alignments).T
        starts_s = times[rows.searchsorted(np.arange(len(tokens) + 1)).clip(max=len(rows) - 1)] * _STATE_S
        return [
            HeardWord(starts_s[first], starts_s[last], text, min(aligned.text_token_probs[first:last]))
            for first, last, text in self._split(tokens)
        ]

    def _generate(self, states: Any, prompt: list[int], length_s: float, beams: int) -> list[int]:
        # CTranslate2 keeps half of `max_length` for the prompt.
        most = 2 * min(round(length_s * _MOST_TOKENS_A_SECOND), _MOST_TOKENS)
        [result] = self._run(self._decoder.generate, states, [prompt], beam_size=beams, max_length=most)
        return [token for token in result.sequences_ids[0] if token < self._token("endoftext")]

    def _token(self, name: str) -> int:
        if (token := self._tokenizer.token_to_id(f"<|{name}|>")) is None:
            raise AdsrayError(f"{self._source} has no token <|{name}|>")
        return token

    def _split(self, tokens: Sequence[int]) -> list[tuple[int, int, str]]:
        """Each word's first token, the token after its last letter, and its text.

        Punctuation is left out of the tokens, since it takes up the pause after a word.
        """
        words: list[tuple[int, int, str]] = []
        first, opening = 0, ""
        for last in range(1, len(tokens) + 1):
            piece = self._tokenizer.decode(tokens[first:last])
            if piece.endswith("\ufffd") and last - first < 8:  # A character may take several tokens.
                continue
            piece = piece.replace("\ufffd", "")
            is_new = not words or opening or _NEW_WORD.match(piece)
            if not any(map(str.isalnum, piece)):
                if not words or opening or regex.fullmatch(r"\s*[¿¡\p{Ps}\p{Pi}]|\s+[\"'#\p{Sc}]?", piece):
                    opening += piece
                else:
                    words[-1] = (*words[-1][:2], words[-1][2] + piece)
            elif is_new or _ENDS_UNSPACED.search(words[-1][2]):
                words.append((first, last, (opening + piece).strip()))
                opening = ""
            else:
                words[-1] = (words[-1][0], last, words[-1][2] + piece)
            first = last
        return [(first, last, " ".join(text.split())) for first, last, text in words]

    def _convert(self, folder: Path) -> None:
        source = self._source

        class Converter(ctranslate2.converters.TransformersConverter):  # type: ignore[misc]
            def load_model(self, *_: object, **__: object) -> Any:
                return load_pretrained("WhisperForConditionalGeneration", source, use_safetensors=True)

        tokenizer = load_pretrained("AutoTokenizer", source)
        Converter(tokenizer.name_or_path).convert(str(folder), quantization="int8", force=True)
        tokenizer.backend_tokenizer.save(str(folder / "tokenizer.json"))


def without_loop(tokens: list[int]) -> list[int]:
    """They end with the first turn of a phrase that is repeated on and on."""
    loop = _LOOP.search("".join(map(chr, tokens)))
    return tokens[: loop.end(1)] if loop else tokens


def _has_cublas() -> bool:
    """CTranslate2 needs CUDA 12's, which PyTorch's build for another CUDA does not bring."""
    try:
        ctypes.CDLL("cublas64_12.dll" if sys.platform == "win32" else "libcublas.so.12")
    except OSError:
        return False
    return True
