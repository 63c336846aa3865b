"""Encodes each caption with a BERT."""

import numpy as np

from adsray.core.arrays import Floats
from adsray.features.hub import load_pretrained
from adsray.features.networks import TextNetwork
from adsray.features.recipe import PinnedEncoder
from adsray.features.runtime import Runtime

MAX_TOKENS = 48
_BATCH_SIZE = 16


class TextEncoder:
    def __init__(self, encoder: PinnedEncoder, runtime: Runtime) -> None:
        self._tokenize = load_pretrained("AutoTokenizer", encoder.source)
        self._width = load_pretrained("AutoConfig", encoder.source).hidden_size
        # Lines of two lengths, or tracing would drop the mask as needless.
        example = self._tokens(["a", "a longer line"])
        self._submit = runtime.load(encoder.key, lambda: TextNetwork(encoder.source), example, free_axes=2)

    def encode(self, lines: list[str]) -> Floats:
        distinct = sorted(set(lines), key=lambda line: (len(line), line))
        batches = [
            self._submit(*self._tokens(distinct[start : start + _BATCH_SIZE]))
            for start in range(0, len(distinct), _BATCH_SIZE)
        ]
        vectors = dict(zip(distinct, (row for batch in batches for row in batch.result()), strict=True))
        return np.array([vectors[line] for line in lines]).reshape(len(lines), self._width)

    def _tokens(self, lines: list[str]) -> list[Floats]:
        tokens = self._tokenize(
            lines, padding=True, truncation=True, max_length=MAX_TOKENS, return_tensors="np"
        )
        return [tokens.input_ids, tokens.attention_mask]
