"""Embeds words in the space of the picture features, for encoders that have a text side."""

from collections.abc import Callable
from functools import partial

import numpy as np

from adsray.core import storage
from adsray.core.arrays import Floats
from adsray.core.progress import progress_bar
from adsray.features.hub import digest, load_model, load_pretrained, model_folder
from adsray.features.recipe import PinnedEncoder, Recipe

EmbedPrompts = Callable[[list[str]], Floats]
_BATCH_SIZE = 16


def prompt_embedder(recipe: Recipe, picture_width: int | None = None) -> EmbedPrompts | None:
    """From prompts to unit vectors, by the first picture encoder. Zeros pad them to `picture_width`."""
    first = recipe.fused("picture")[0]
    if first.is_imported or not (model_folder(first.source) / "tokenizer_config.json").exists():
        return None
    return partial(_embed, first, picture_width)


def _embed(encoder: PinnedEncoder, width: int | None, prompts: list[str]) -> Floats:
    folder = storage.cache_folder() / "prompts" / encoder.key
    files = {prompt: folder / digest(prompt) for prompt in prompts}
    if new := [prompt for prompt, file in files.items() if not file.exists()]:
        for prompt, vector in zip(new, _run_text_side(encoder.source, new), strict=True):
            storage.write_bytes(files[prompt], vector.tobytes())
    vectors = np.stack([np.fromfile(files[prompt], np.float32) for prompt in prompts])
    return np.pad(vectors, [(0, 0), (0, width - vectors.shape[1])]) if width else vectors


def _run_text_side(source: str, prompts: list[str]) -> Floats:
    import torch

    with torch.random.fork_rng(devices=[]):  # Training must not depend on whether the cache was warm.
        model = load_model(source)
    # SigLIP was trained on lower case, padded to full length, and pools the last token.
    tokens = load_pretrained("AutoTokenizer", source)(
        [prompt.lower() for prompt in prompts],
        padding="max_length",
        truncation=True,
        max_length=model.config.text_config.max_position_embeddings,
        return_tensors="pt",
    ).input_ids
    with torch.inference_mode():
        bar = progress_bar("Embedding words", tokens.split(_BATCH_SIZE), unit="batch")
        batches = [model.get_text_features(batch).pooler_output for batch in bar]
    return torch.nn.functional.normalize(torch.cat(batches)).numpy()
