"""A BERT that is fine-tuned with the rest. Its settings are saved, so a model loads without the hub."""

import json
from typing import Any, Self

import numpy as np
from tokenizers import Tokenizer
from torch import Tensor, nn

from adsray.core.arrays import Ints
from adsray.features.runtime.hub import load_model, load_pretrained

_MOST_TOKENS = 256


class Bert(nn.Module):
    def __init__(self, model: Any, tokenizer: Tokenizer) -> None:
        super().__init__()
        self.model, self._tokenizer = model, tokenizer
        self.width: int = model.config.hidden_size

    @classmethod
    def pretrained(cls, source: str) -> Self:
        model, tokenizer = load_model(source), load_pretrained("AutoTokenizer", source).backend_tokenizer
        tokenizer.no_padding()
        tokenizer.enable_truncation(min(_MOST_TOKENS, model.config.max_position_embeddings))
        return cls(model, tokenizer)

    @classmethod
    def untrained(cls, facts: dict[str, Any]) -> Self:
        from transformers import AutoConfig, AutoModel

        model = AutoModel.from_config(AutoConfig.for_model(**facts["config"]), trust_remote_code=False)
        return cls(model, Tokenizer.from_str(facts["tokenizer"]))

    def facts(self) -> dict[str, Any]:
        config = json.loads(self.model.config.to_json_string())
        return {"config": config, "tokenizer": self._tokenizer.to_str()}

    def tokens(self, text: str) -> Ints:
        return np.array(self._tokenizer.encode(text).ids, np.int64)

    def forward(self, tokens: Tensor, mask: Tensor) -> Tensor:
        return self.model(input_ids=tokens, attention_mask=mask).last_hidden_state
