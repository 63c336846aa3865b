"""An ad's context: the mean word vector of the keywords of its description, speech or captions."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from adsray.core.arrays import Floats
from adsray.core.errors import AdsrayError, UsageError
from adsray.features.ad import AdFeatures
from adsray.features.recipe import EncoderConfig, PinnedEncoder
from adsray.features.runtime.hub import digest
from adsray.interest.config import ContextConfig
from adsray.interest.keywords import rake

MAX_WORDS = 200
MAX_VOCABULARY = 500_000
"""Files list the commonest words first. All of GoogleNews would take 4 GB in every process."""


class WordVectors(NamedTuple):
    look_up: Callable[[list[str]], Floats]
    """[words, width], without the words that it does not know."""
    fingerprint: str


def context_vector(ad: AdFeatures, config: ContextConfig) -> Floats:
    """From the first of those three that it has. Zeros where there is no known keyword."""
    lines = dict.fromkeys(line.text for line in (ad.speech.as_captions() if ad.speech else ad.captions))
    return _mean_vector(ad.description.strip() or "\n".join(lines), config)


@functools.lru_cache(maxsize=10_000)  # Each fold of each trial asks again.
def _mean_vector(text: str, config: ContextConfig) -> Floats:
    words = dict.fromkeys(word for phrase in rake(text, _stop_words(config.language)) for word in phrase)
    vectors = word_vectors(config).look_up(list(words)[:MAX_WORDS])
    return vectors.sum(0, dtype=np.float32) / max(len(vectors), 1)


@functools.cache
def _stop_words(language: str) -> frozenset[str]:
    import stop_words

    try:
        return frozenset(stop_words.get_stop_words(language.lower()))
    except stop_words.StopWordError:
        known = ", ".join(sorted(stop_words.AVAILABLE_LANGUAGES))
        raise UsageError(f"interest.context.language: {language} is not among {known}") from None


@functools.cache
def word_vectors(config: ContextConfig) -> WordVectors:
    return (
        _from_file(Path(config.word2vec).expanduser()) if config.word2vec else _from_encoder(config.encoder)
    )


def _from_encoder(source: str) -> WordVectors:
    from adsray.features.runtime import Runtime

    encoder = PinnedEncoder.pin("context", EncoderConfig(kind="text", source=source))
    (text := encoder.feature()).load(Runtime(threads=1))
    return WordVectors(text.encode, encoder.fingerprint)


def _from_file(path: Path) -> WordVectors:
    try:
        from gensim.models import KeyedVectors
    except ImportError:
        raise UsageError("a word2vec file needs gensim: pip install 'adsray[word2vec]'") from None
    try:
        table = KeyedVectors.load_word2vec_format(path, binary=".bin" in path.suffixes, limit=MAX_VOCABULARY)
    except (OSError, ValueError, EOFError) as error:
        raise AdsrayError(f"{path} cannot be read as a word2vec file: {error}") from error
    # Keywords are in lower case, and GoogleNews has names only with capitals. The commonest spelling wins.
    rows = {word.lower(): row for word, row in reversed(table.key_to_index.items())}
    return WordVectors(
        lambda words: table.vectors[[rows[word] for word in words if word in rows]],
        digest(table.index_to_key, table.vectors[:100].tobytes()),
    )
