"""Embeds words in the space of the picture features, for encoders that have a text side."""

import os
from collections.abc import Callable
from concurrent.futures import Future
from functools import lru_cache, partial
from typing import Any

import numpy as np

from adsray.core import storage
from adsray.core.arrays import Floats, Ints
from adsray.core.progress import progress_bar
from adsray.features.extractors.text import load_tokenizer
from adsray.features.recipe import PinnedEncoder, Recipe
from adsray.features.runtime import Network, Runtime, usable_threads
from adsray.features.runtime.hub import digest, keep_in_cache, model_folder

EmbedPrompts = Callable[[list[str]], Floats]
_BATCH_SIZE = 8


def prompt_embedder(recipe: Recipe, picture_width: int | None = None) -> EmbedPrompts | None:
    """From prompts to unit vectors, by the first picture encoder. Zeros pad them to `picture_width`."""
    first = recipe.fused("picture")[0]
    if first.kind not in ("picture", "clip"):
        return None
    if not (model_folder(first.source) / "tokenizer_config.json").exists():
        return None
    return partial(_embed, first, picture_width)


def _embed(encoder: PinnedEncoder, width: int | None, prompts: list[str]) -> Floats:
    folder = storage.cache_folder() / "prompts" / encoder.fingerprint
    files = {prompt: folder / digest(prompt) for prompt in prompts}
    known = {prompt: np.fromfile(file, np.float32) for prompt, file in files.items() if file.exists()}
    if new := [prompt for prompt in files if prompt not in known]:
        for prompt, vector in zip(new, _run_text_side(encoder, new), strict=True):
            known[prompt] = vector
            keep_in_cache(files[prompt], vector.tobytes())
    vectors = np.stack([known[prompt] for prompt in prompts])
    return np.pad(vectors, [(0, 0), (0, width - vectors.shape[1])]) if width else vectors


def _run_text_side(encoder: PinnedEncoder, prompts: list[str]) -> Floats:
    submit = _text_side(encoder, os.getpid())
    batches = [submit(prompts[start : start + _BATCH_SIZE]) for start in range(0, len(prompts), _BATCH_SIZE)]
    bar = progress_bar("Embedding words", batches, len(batches), unit="batch")
    return np.concatenate([batch.result() for batch in bar])


@lru_cache(maxsize=1)
def _text_side(encoder: PinnedEncoder, process: int) -> Callable[[list[str]], Future[Floats]]:
    """It stays loaded in its process, since one search tends to follow another."""

    def build() -> Any:
        import torch

        from adsray.features.extractors.networks import PromptNetwork

        with torch.random.fork_rng(devices=[]):  # Training must not depend on whether the cache was warm.
            return PromptNetwork(encoder.source)

    def tokens(prompts: list[str]) -> Ints:
        # SigLIP was trained on lower case, padded to full length, and pools the last token.
        return np.array([tokenizer.encode(prompt.lower()).ids for prompt in prompts], np.int64)

    tokenizer = load_tokenizer(encoder.feature(), full_length=True)
    network = Network(
        f"the text side of {encoder.source}",
        f"{encoder.fingerprint}-words",
        build,
        [tokens(["a", "b"])],
        free_axes=1,
    )
    submit = Runtime(usable_threads()).load(network)
    return lambda prompts: submit(tokens(prompts))
