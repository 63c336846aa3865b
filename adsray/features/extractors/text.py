"""Encodes each caption with a BERT."""

from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from adsray.core.arrays import Floats, Ints
from adsray.core.errors import AdsrayError
from adsray.features.runtime import Network, Runtime
from adsray.features.runtime.hub import load_pretrained, made_once, model_digest
from adsray.features.spec import Encoder, Video

MAX_TOKENS = 48
_BATCH_SIZE = 16


class TextEncoder(Encoder):
    modality = "text"
    needs_source = True

    def identity(self) -> object:
        return model_digest(self.source), (1, "captions-1")

    def load(self, runtime: Runtime) -> None:
        def build() -> Any:
            from adsray.features.extractors.networks import TextNetwork

            return TextNetwork(self.source)

        self._tokenizer = load_tokenizer(self)
        # Lines of two lengths, or tracing would drop the mask as needless.
        example = self._tokens(["a", "a longer line"])
        self._submit = runtime.load(Network(self.source, self.fingerprint, build, example, free_axes=2))

    def compute(self, video: Video) -> Floats:
        return self.encode([caption.text for caption in video.features["captions"].captions])

    def encode(self, lines: list[str]) -> Floats:
        if not lines:
            return self.encode([""])[:0]  # No rows, but the network's width.
        distinct = sorted(set(lines), key=lambda line: (len(line), line))
        batches = [
            self._submit(*self._tokens(distinct[start : start + _BATCH_SIZE]))
            for start in range(0, len(distinct), _BATCH_SIZE)
        ]
        vectors = dict(zip(distinct, (row for batch in batches for row in batch.result()), strict=True))
        return np.array([vectors[line] for line in lines])

    def _tokens(self, lines: list[str]) -> list[Ints]:
        encoded = self._tokenizer.encode_batch(lines)
        ids, mask = [each.ids for each in encoded], [each.attention_mask for each in encoded]
        return [np.array(ids, np.int64), np.array(mask, np.int64)]


def load_tokenizer(encoder: Encoder, *, full_length: bool = False) -> Tokenizer:
    """As `transformers` sets it up, which may differ from the model's own tokenizer.json, if it has one."""

    def save(folder: Path) -> None:
        whole = load_pretrained("AutoTokenizer", encoder.source)
        if not hasattr(whole, "backend_tokenizer") or whole.pad_token is None:
            raise AdsrayError(f"{encoder.source} is not a text encoder with a fast tokenizer that can pad")
        tokenizer = whole.backend_tokenizer
        config = load_pretrained("AutoConfig", encoder.source).get_text_config()
        length = config.max_position_embeddings if full_length else None
        tokenizer.enable_padding(
            direction=whole.padding_side, pad_id=whole.pad_token_id, pad_token=whole.pad_token, length=length
        )
        tokenizer.enable_truncation(length or MAX_TOKENS, direction=whole.truncation_side)
        (folder / "tokenizer.json").write_bytes(tokenizer.to_str().encode())

    return Tokenizer.from_file(str(made_once(f"tokenizers/{encoder.fingerprint}", save) / "tokenizer.json"))
